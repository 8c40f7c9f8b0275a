import itertools
import os
import random
from unittest import mock

from tachyon_bytes import FULL, POP_PUSH, REPEAT, SUFFIX, build, compress, every_kind, record
from tachyon_samples import (
    PLACES,
    FileTest,
    ListedRuns,
    history_of,
    profile_of,
    random_history,
    random_stacks,
    stack_of,
    without_empty,
    without_times,
)

from pyunwind.errors import CommandError
from pyunwind.formats import tachyon
from pyunwind.model import Location
from pyunwind.profiles.profile_data import NO_PARENT, Profile, ProfileThread

MAIN, WORK = Location("main", "app.py", 1), Location("work", "app.py", 7)
ONE_SAMPLE = record(FULL, 10, 4, 1, 0)


def one_stack(samples, timeline=None):
    thread = ProfileThread(7, 0, None, True)
    return Profile([MAIN], [(NO_PARENT, 0)], [thread], [(0, 0, samples)], timeline=timeline)


def alternating(samples):
    runs = [(n % 2, 1, n * 10**6, n * 10**6) for n in range(samples)]
    return one_stack(samples, ListedRuns({0: runs}))._replace(
        nodes=[(NO_PARENT, 0), (0, 0)], interval=0.001
    )


class RoundTrip(FileTest):
    def test_random_histories_come_back_less_their_empty_stacks(self):
        for seed in range(100):
            history = random_history(random.Random(seed))
            profile = tachyon.read(self.write(profile_of(history)))
            self.assertEqual(history_of(profile), without_empty(history), f"seed {seed}")
            mains = [thread[:2] for thread in profile.threads if thread.is_main]
            self.assertEqual(mains, [next(iter(history))])

    def test_threads_in_step_come_back(self):
        samples = list(zip(itertools.count(0, 1000), random_stacks(random.Random(1), 500)))
        history = {(tid, 0): samples for tid in range(1, 5)}
        with mock.patch.object(tachyon, "_TRIAL_RUNS", 100):
            profile = tachyon.read(self.write(profile_of(history)))
        self.assertEqual(history_of(profile), without_empty(history))

    def test_the_interval_version_and_mode_come_back(self):
        for mode in ("wall", "cpu", "gil", "exception", None):
            profile = profile_of({(7, 0): [(0, (MAIN,))]}, 4.6e-6)._replace(mode=mode)
            back = tachyon.read(self.write(profile))
            self.assertEqual((back.mode, back.python_version), (mode, "3.12.4"))
            self.assertAlmostEqual(back.interval, 4.6e-6, 15)

    def test_odd_names_and_lines_come_back(self):
        stack = (
            Location("\udc80\0", "~", 0),
            Location("", "", -7),
            Location("x" * 300_000, "a", 1),
        )
        history = {(7, 0): [(0, stack)]}
        self.assertEqual(history_of(tachyon.read(self.write(profile_of(history)))), history)

    def test_a_long_run_keeps_its_ends_and_a_pause_splits_one(self):
        runs = [(0, 700_001, 5000, 699_876_543_000), (0, 3, 800 * 10**9, 800 * 10**9 + 2 * 10**6)]
        profile = one_stack(700_004, ListedRuns({0: runs}))._replace(interval=0.001)
        self.assertEqual(list(tachyon.read(self.write(profile)).timeline.runs(0)), runs)

    def test_a_profile_without_samples_is_a_file(self):
        self.assertEqual(tachyon.read(self.write(Profile([], [], [], []))).counts, [])

    def test_a_body_too_large_to_hold_gives_the_same_bytes(self):
        profile = alternating(70_000)
        held = b"".join(tachyon.export(profile))
        with mock.patch.object(tachyon, "_HELD_BYTES", 10):
            self.assertEqual(b"".join(tachyon.export(profile)), held)
        self.assertEqual(list(self.read_bytes(held).timeline.runs(0)), profile.timeline[0])


class Losses(FileTest):
    def test_nothing_is_noted_where_nothing_is_lost(self):
        self.assertEqual(tachyon.notes(profile_of({(7, 0): [(0, tuple(PLACES))]})), [])

    def test_a_deep_stack_keeps_its_innermost_frames_under_a_marker(self):
        stacks = [tuple(itertools.islice(itertools.cycle(PLACES), n)) for n in (255, 257, 900, 900)]
        profile = profile_of({(7, 0): list(enumerate(stacks))})
        back = tachyon.read(self.write(profile))
        marker = Location("<truncated>", "", None, "native")
        wanted = [stacks[0], *((marker, *stack[-255:]) for stack in stacks[1:])]
        self.assertEqual(without_times(history_of(back)), {(7, 0): wanted})
        [note] = tachyon.notes(profile)
        self.assertRegex(note, "256 frames.*<truncated>.* 3 samples")
        self.assertEqual((back.warnings, tachyon.notes(back)), ((), []))

    def test_a_full_stack_without_a_marker_is_doubted(self):
        [warning] = self.read_bytes(build(record(FULL, 10, 4, 256, *[0] * 256), 1)).warnings
        self.assertIn("1 sample may lack outer frames", warning)

    def test_a_folded_profile_gains_no_times_and_its_threads_stay_apart(self):
        threads = [ProfileThread(tid, 0, name, False) for tid, name in zip((0, 0, 1, 1), "abcd")]
        counts = [(thread, 0, 10 + thread) for thread in range(4)]
        profile = one_stack(0)._replace(threads=threads, counts=counts)
        back = tachyon.read(self.write(profile))
        self.assertEqual(back.counts, counts)
        self.assertEqual([thread.tid for thread in back.threads], [2, 3, 1, 4])
        self.assertEqual((back.timeline, back.interval, back.python_version), (None, None, None))
        self.assertRegex("\n".join(tachyon.notes(profile)), "arbitrary\n.*names.*\n.*3 threads")

    def test_native_frames_and_huge_lines_are_noted(self):
        stack = (Location("read", "libc.so.6", None, "native"), Location("f", "a.py", 2**40))
        profile = profile_of({(7, 0): [(0, stack)]})
        self.assertRegex("\n".join(tachyon.notes(profile)), "native.*\n.*32 bits")
        back = tachyon.read(self.write(profile))
        wanted = (Location("read", "libc.so.6", None), Location("f", "a.py", None))
        self.assertEqual(stack_of(back, back.counts[0][1]), wanted)

    def test_too_many_samples_are_refused_at_once(self):
        with self.assertRaisesRegex(CommandError, "too long for a tachyon file"):
            next(tachyon.export(one_stack(10**18)))


class Reading(FileTest):
    def test_both_byte_orders_plain_and_compressed(self):
        native = Location("<native>", "", None, "native")
        stacks = [(MAIN,), (MAIN, native, WORK), (MAIN, WORK), (MAIN, WORK)]
        wanted = {
            (0x0102030405, 3): [(2010, (WORK,))],
            (7, 0): list(zip((10, 1010, 2010, 3010), stacks)),
        }
        for order, is_compressed in itertools.product("<>", (False, True)):
            data = every_kind(order, is_compressed)
            self.assertTrue(tachyon.is_tachyon(data))
            profile = self.read_bytes(data)
            self.assertEqual(history_of(profile), wanted)
            self.assertEqual(len(profile.locations), 3, "columns make no new location")
            self.assertEqual(profile[4:7], (0.001, "3.15.1", "gil"))

    def assert_refused(self, data, cause):
        with self.assertRaises(CommandError, msg=cause) as caught:
            self.read_bytes(data)
        self.assertRegex(str(caught.exception), rf"^Cannot read '.*ours.tach': .*{cause}.*\n.*\.$")

    def test_each_fault_is_named(self):
        packed = compress(ONE_SAMPLE)
        for data, cause in (
            (b"\x7fELF" + bytes(200), "not a tachyon file"),
            (build(ONE_SAMPLE, 1) + b"\n", "was added to"),
            (build(ONE_SAMPLE, 1, version=2), "version 2"),
            (build(ONE_SAMPLE, 1, compression=2), "unknown compression 2"),
            (build(ONE_SAMPLE, 1, configuration=7), "unknown mode 7"),
            (build(ONE_SAMPLE, 0), "more samples than the 0"),
            (build(ONE_SAMPLE, 2), "1 samples, and its header says 2"),
            (build(ONE_SAMPLE, 2**64 - 1), "claims 18446744073709551615 samples"),
            (build(ONE_SAMPLE, 1, threads=0), "more threads than the 0"),
            (build(ONE_SAMPLE, 1, strings_at=8), "tables where they cannot be"),
            (build(ONE_SAMPLE, 1, frames_at=2**64 - 1), "tables where they cannot be"),
            (build(ONE_SAMPLE, 1, name_count=2**32 - 1), "claims 4294967295 names"),
            (build(ONE_SAMPLE, 1, name_count=4), "more names than"),
            (build(ONE_SAMPLE, 1, frame_count=10**6), "in its frames is cut off"),
            (build(ONE_SAMPLE, 1, strings=b"\xff" * 9 + b"\1"), "a name claims"),
            (build(ONE_SAMPLE, 1, frames=[(0, 5, 2, 0, 1, 0, 0)]), "not among its names"),
            (build(ONE_SAMPLE, 1, frames=[(0, 1, 2**32, 0, 1, 0, 0)]), "line is out of range"),
            (build(ONE_SAMPLE + b"\0", 1), "its samples stop short"),
            (build(record(4), 1), "unknown kind 4"),
            (build(record(FULL, 10, 4, 1, 4), 1), "names frame 4, and there are 4"),
            (build(record(FULL, 2**64, 4, 0), 1), "too long"),
            (build(record(FULL, 10, 4, 2**60), 1), "over 256 frames"),
            (build(ONE_SAMPLE + record(POP_PUSH, 1, 4, 0, 256), 2), "over 256 frames"),
            (build(ONE_SAMPLE + record(SUFFIX, 1, 4, 2, 0), 2), "keeps more frames"),
            (build(record(REPEAT, 2**63), 1), "more samples than"),
            (build(record(REPEAT, 10**9, 1, 4), 10**9), "in its samples is cut off"),
            (build(ONE_SAMPLE, 1, compression=1), "zstd cannot unpack"),
            (build(packed[:-1], 1, compression=1), "compressed samples stop short"),
            (build(packed[:4] + b"\0\xa0\1\0\0", 0, compression=1), "window of over 16 MiB"),
        ):
            self.assert_refused(data, cause)
        for name in (b"\x80", b"\xc0\x80", b"\xe2\x82", b"\xe2(\xac", b"\xf4\x90\x80\x80", b"\xff"):
            self.assert_refused(build(b"", 0, names=[name], frames=[]), "not UTF-8")

    def test_bombs_meet_a_limit(self):
        # Each 4 bytes of these blocks stand for 128 KiB of zeros, which are records of no samples.
        zeros = b"\x28\xb5\x2f\xfd\0\x38" + b"\2\0\x10\0" * 10_000
        deep = b"".join(
            record(FULL, 1, 4, 256, *[0] * 254, n % 100, n // 100) for n in range(10_000)
        )
        frames = [(0, 1, 2 * line, 0, 1, 0, 0) for line in range(100)]
        for records, cause in (
            (zeros, "far more records"),
            (compress(deep), "stacks and threads unpack to over"),
        ):
            self.assert_refused(build(records, 10**9, compression=1, frames=frames), cause)

    def test_ctrl_c_ends_a_read(self):
        path = self.write(one_stack(10**6))
        poll = mock.Mock(side_effect=[None] * 9 + [KeyboardInterrupt])
        with self.assertRaises(KeyboardInterrupt):
            tachyon.read(path, poll)
        self.assertEqual(poll.call_count, 10)

    def test_a_long_write_keeps_coming_back_to_its_caller(self):
        pieces = tachyon.export(one_stack(10**9))
        self.assertEqual(list(itertools.islice(pieces, 3)), [b""] * 3)


class Spool(FileTest):
    def test_it_goes_with_its_profile(self):
        path = self.write(alternating(30_000))
        before = len(os.listdir("/dev/fd"))
        runs = tachyon.read(path).timeline.runs(0)
        self.assertEqual(len(os.listdir("/dev/fd")), before + 1)
        self.assertEqual(len(list(runs)), 30_000)
        del runs
        self.assertEqual(len(os.listdir("/dev/fd")), before)

    def test_without_a_folder_only_the_order_is_lost(self):
        path = self.write(alternating(30_000))
        with mock.patch.dict(os.environ, TMPDIR=str(self.folder / "missing")):
            profile = tachyon.read(path)
        self.assertEqual(
            (profile.counts, profile.timeline), ([(0, 0, 15_000), (0, 1, 15_000)], None)
        )
        self.assertRegex(profile.warnings[0], "order of the samples was lost.*/missing.*TMPDIR")
