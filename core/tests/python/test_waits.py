"""Cycles, the proof that one is of a single moment, and the words for waits."""

import random
import unittest
from unittest import mock

from pyunwind.machine import NO_FUTEX_CALL, FutexCall, OsThread, futex_call_of
from pyunwind.model import Location, RuntimeInfo, Snapshot, ThreadState, Wait, Waits
from pyunwind.system.futex_calls import RUNNING
from pyunwind.text import Style
from pyunwind.threads.cycles import find_cycles
from pyunwind.threads.selection import PairedThread, Selection
from pyunwind.views.stack_text import StackText
from pyunwind_launcher import system_calls

ASLEEP, ELSEWHERE = FutexCall(0x7000, 137, 0, 0), FutexCall(0x8000, 137, 0, 0)


class CyclesTest(unittest.TestCase):
    def test_exactly_those_that_come_back_to_themselves_are_in_cycles(self):
        rng = random.Random(1)
        for _ in range(300):
            size = rng.randint(1, 12)
            blockers = {n: rng.randrange(size) for n in range(size) if rng.random() < 0.85}
            ends = set(blockers)
            for _ in range(size):
                ends = {blockers[each] for each in ends if each in blockers}
            cycles = find_cycles(blockers, rng.sample(range(size), size))
            self.assertEqual(sorted(each for cycle in cycles for each in cycle), sorted(ends))
            for cycle in cycles:
                self.assertEqual([blockers[each] for each in cycle], [*cycle[1:], cycle[0]])


class RegistersTest(unittest.TestCase):
    def test_arguments_that_are_left_from_an_old_call_do_not_count(self):
        self.assertEqual(futex_call_of([*ASLEEP[:4], -512]), ASLEEP)
        self.assertEqual(futex_call_of([*ASLEEP[:4], 0]), NO_FUTEX_CALL)

    def test_a_restarted_call_has_a_timeout(self):
        self.assertTrue(futex_call_of([*ASLEEP[:4], -516]).timeout)


class MomentTest(unittest.TestCase):
    """One thread of a fake /proc, which changes between reads."""

    def setUp(self):
        self.call, self.switches = ASLEEP, 5
        self.later_calls = []
        for owner, name, fake in (
            (system_calls, "read_futex_calls", self.read_calls),
            (system_calls.procfs, "thread_ids", lambda _pid: [7]),
            (system_calls.procfs, "status", self.read_status),
        ):
            patch = mock.patch.object(owner, name, fake)
            patch.start()
            self.addCleanup(patch.stop)
        self.calls = system_calls.SystemCalls(1)

    def read_calls(self, _pid, tids):
        return [self.later_calls.pop(0) if self.later_calls else self.call for _ in tids]

    def read_status(self, _pid, _tid):
        return {"voluntary_ctxt_switches": self.switches, "nonvoluntary_ctxt_switches": 0}

    def hold(self, stopped=(), **changes):
        self.calls.before_hold()
        self.calls.before_copy(lambda _tids: list(stopped))
        vars(self).update(changes)
        self.calls.after_copy()
        self.calls.after_hold()

    def test_a_call_that_changes_across_the_hold_is_dropped(self):
        self.hold()
        self.assertEqual(self.calls.call_of(7), ASLEEP)
        self.hold(call=ELSEWHERE)
        self.assertEqual(self.calls.call_of(7), NO_FUTEX_CALL)

    def test_only_a_copy_that_was_asked_for_proof_gives_it(self):
        self.hold()
        self.assertFalse(self.calls.stood_still([7]))
        self.assertTrue(self.calls.lacks_proof)
        self.hold()
        self.assertTrue(self.calls.stood_still([7]))
        self.assertFalse(self.calls.lacks_proof)

    def test_a_thread_that_wakes_or_comes_back_to_the_same_call_has_not_stood_still(self):
        self.calls.stood_still([7])
        for changes in ({"switches": 6}, {"call": RUNNING}):
            self.hold(**changes)
            self.assertFalse(self.calls.stood_still([7]))

    def test_a_thread_that_was_awake_is_given_a_few_more_copies(self):
        self.call, asked = RUNNING, []
        for _ in range(5):
            self.hold()
            self.calls.catch_asleep(7)
            asked.append(self.calls.lacks_proof)
        self.assertEqual(asked, [True, True, True, False, False])

    def test_a_sleeper_that_the_stop_has_woken_keeps_its_call(self):
        self.later_calls = [ASLEEP, RUNNING, RUNNING]
        self.hold(stopped=[7], call=RUNNING)
        self.assertEqual(self.calls.call_of(7), ASLEEP)


class TextTest(unittest.TestCase):
    THREADS = tuple(OsThread(number, 100 + number) for number in range(1, 5))

    def render(self, *waits, deadlocks=(), names="abcd"):
        """Four threads with the same stack."""
        state = ThreadState(0, 0, 0, None, False, "released", None, None, (0,))
        threads = [PairedThread(state._replace(name=n), t) for n, t in zip(names, self.THREADS)]
        found = Waits(dict(zip(self.THREADS, waits)), dict(zip(self.THREADS, names)), deadlocks)
        snapshot = Snapshot([state], [Location("f", "app.py", 9)], None, waits=found)
        info = RuntimeInfo(0, "3.15.0", False, "running", "", "", "", "", None)
        return StackText(snapshot, None, Style()).render(
            info, Selection(threads, [], True, 0), None
        )

    def test_equal_stacks_with_different_waits_are_not_folded(self):
        one = Wait("lock", 16, "app.A", True, ownership="unknown")
        text = self.render(one, one._replace(address=32, name="app.B"), one)
        self.assertIn(
            '"a", "c": the same stack\n    each waits for the Lock app.A, which has', text
        )
        self.assertIn('"b" (LWP 102)\n    waits for the Lock app.B, which has no known owner', text)
        self.assertIn('"d" (LWP 104)\n#0', text)

    def test_objects_that_share_a_variable_are_counted(self):
        text = self.render(*(Wait("event", address, "reply") for address in (16, 32, 48, 48)))
        self.assertIn("each waits for the Event reply (3 different ones)\n", text)

    def test_a_deadlock_tells_apart_what_shares_a_name_and_escapes_it(self):
        first, second = self.THREADS[:2]
        wait = Wait("lock", 16, "\x1b.lock", ownership="inferred", owner=second)
        waits = wait, wait._replace(address=32, owner=first)
        expected = """\
Deadlock: thread 1 "w" waits for the Lock \\x1b.lock at 0x10, held by thread 2 "w",
          which waits for the Lock \\x1b.lock at 0x20, held by thread 1 "w"."""
        text = self.render(*waits, deadlocks=[[first, second]], names="wwcd")
        self.assertEqual(text.split("\n\n")[1], expected)
        self.assertNotIn("\x1b", text)

    def test_an_ident_that_may_be_inherited_is_said(self):
        wait = Wait("rlock", 16, "app.R", True, False, "recorded", self.THREADS[3])
        text = self.render(wait, wait._replace(is_unconfirmed=True))
        self.assertIn('app.R, held by "d"\n', text)
        self.assertIn('app.R, held by "d" or by an earlier thread with its ident\n', text)

    def test_an_owner_that_is_gone_or_doubtful_is_not_said_to_hold_it(self):
        gone = Wait("rlock", 16, "app.R", True, ownership="gone", owner_id=77)
        place = Location("g", "/src/app.py", 4)
        doubtful = Wait("lock", 32, "app.L", True, True, "doubtful", self.THREADS[3], 0, place)
        text = self.render(gone, doubtful)
        self.assertIn("(ident 77) that has exited, or was left behind by a fork", text)
        self.assertIn("waits with a timeout for the Lock app.L, which has no known owner", text)
        self.assertIn('("d" took it at app.py:4, but may have released it)', text)
