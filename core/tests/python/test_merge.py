"""Documents of many processes, merged."""

import io
import json
import random
import unittest

from pyunwind.formats.stack_documents import MIXED, DocumentReader
from pyunwind.system.ranks import rank_in
from pyunwind.text import Style
from pyunwind.threads.stack_groups import StackGroups
from pyunwind.views.merged_stacks import MergedText, merged_json


def frame(function):
    if isinstance(function, dict):
        return function
    return {"kind": "python", "function": function, "file": "job.py", "line": 7}


def thread(*functions, **more):
    head = {"tid": 10, "thread": 1, "name": "MainThread", "omitted_frames": 0, **more}
    return {**head, "frames": list(map(frame, functions))}


def document(rank, *threads, **more):
    head = {"schema": 1, "pid": 100 + rank, "host": "node", "rank": rank}
    threads = list(threads) or [thread("barrier", "main")]
    return json.dumps({**head, "python": {"version": "3.12.1"}, **more, "threads": threads}) + "\n"


class Merged:
    def __init__(self, *pieces):
        groups = StackGroups()
        reader = DocumentReader(groups)
        reader.read("input", io.StringIO("".join(pieces)))
        self.skipped = sorted(reader.skipped)
        self.is_complete = groups.is_complete
        self.text = "".join(MergedText(groups, Style()).render()) if groups.processes else ""
        shown = json.loads("".join(merged_json(groups, [], None)))
        ranks = [process["rank"] for process in shown["processes"]]
        self.ranks = sorted(ranks)
        self.stacks = [
            (
                [ranks[member["process"]] for member in stack["members"]],
                [each["function"] for each in stack["frames"]],
            )
            for stack in shown["stacks"]
        ]


def waiting(tid, name, lock, holder, address="0x10"):
    wait = {"kind": "lock", "address": address, "name": lock, "held_by": holder}
    place = {"function": "main", "file": "/app/job.py", "line": 3}
    wait.update(evidence="inferred", owner="known", taken_at=place, timeout=False)
    return thread("main", tid=tid, name=name, waits_for=wait)


class WaitsTest(unittest.TestCase):
    def test_equal_stacks_with_different_waits_stay_apart(self):
        def stuck(rank, lock):
            waiter = waiting(20 + rank, "a", lock, 30 + rank, hex(rank))
            return document(rank, waiter, thread("work", tid=30 + rank, name="b"))

        merged = Merged(stuck(0, "job.A"), stuck(1, "job.B"), stuck(2, "job.A"))
        self.assertEqual(merged.stacks[:2], [([1], ["main"]), ([0, 2], ["main"])])
        self.assertIn('    waits for the Lock job.B, held by "b" since job.py:3\n#0', merged.text)
        self.assertIn('each waits for the Lock job.A, held by "b"', merged.text)

    def test_a_deadlock_comes_first_and_once(self):
        def crossed(rank):
            pair = waiting(rank, "a", "job.A", 9), waiting(9, "b", "job.B", rank)
            return document(rank, *pair, deadlocks=[[rank, 9]])

        paragraphs = Merged(crossed(1), crossed(2), document(3)).text.split("\n\n")
        expected = """\
Deadlock: "a" waits for the Lock job.A, held by "b",
          which waits for the Lock job.B, held by "a".
  ranks 1-2"""
        self.assertEqual(paragraphs[1], expected)
        self.assertNotIn("Deadlock", "".join(paragraphs[2:]))

    def test_a_deadlock_among_threads_that_were_not_dumped_is_still_told(self):
        self.assertIn("Deadlock: a thread waits", Merged(document(1, deadlocks=[[5, 6]])).text)

    def test_tasks_keep_their_waits_and_deadlocks_too(self):
        def stuck(rank, lock):
            waiter = {**waiting(10, "a", lock, "0x2"), "id": "0x1"}
            tasks = [waiter, thread("work", name="b", id="0x2")]
            return document(rank, tasks=tasks, task_deadlocks=[["0x1", "0x2"]])

        merged = Merged(stuck(0, "job.A"), stuck(1, "job.B"))
        self.assertEqual(merged.stacks[:2], [([0], ["main"]), ([1], ["main"])])
        self.assertIn('job.B, held by "b",\n          which waits for the end of "a".', merged.text)

    def test_malformed_waits_are_skipped(self):
        bad = [document(0, deadlocks=each) for each in ([[]], [[{}]], [7], {})]
        bad += [document(0, thread("main", waits_for=each)) for each in (7, {"kind": 1})]
        self.assertEqual(len(Merged(*bad).skipped), len(bad))


class GroupsTest(unittest.TestCase):
    def test_the_odd_one_comes_first_in_any_order_of_input(self):
        lines = [document(rank) for rank in (0, 1, 3, 4, 5, 8)]
        lines.append(document(2, thread("read", "main", gil="holds")))
        expected = """\
CPython 3.12.1, 7 processes on node
Warning: there is no document of ranks 6-7.

1 process
  rank 2, process 102: thread 1 "MainThread" (LWP 10), holds the GIL
#0  read at job.py:7
#1  main at job.py:7

6 processes
  ranks 0-1, 3-5, 8
  named "MainThread"
#0  barrier at job.py:7
#1  main at job.py:7
"""
        for seed in range(5):
            random.Random(seed).shuffle(lines)
            self.assertEqual(Merged(*lines).text, expected)

    def test_rarity_counts_processes_and_not_threads(self):
        merged = Merged(document(0), document(1), document(2, *[thread("pool")] * 3))
        self.assertEqual([ranks for ranks, _ in merged.stacks], [[2, 2, 2], [0, 1]])
        self.assertIn("1 process, 3 threads", merged.text)

    def test_what_sets_a_stack_apart_is_shown(self):
        error = {"type": "KeyError", "message": "1", "state": "handled"}
        for odd, words in [
            (thread("f", problem="bad link"), "<incomplete: bad link>"),
            (thread("f", omitted_frames=3), "left out 3 more frames"),
            (thread("f", exception=error), "handles KeyError: 1"),
            (thread({**frame("f"), "line": 8}), "job.py:8"),
            (thread({**frame("f"), "locals": {"x": "]}"}}), "x = ]}"),
        ]:
            with self.subTest(words):
                merged = Merged(document(0, thread("f")), document(1, odd))
                self.assertEqual([ranks for ranks, _ in merged.stacks], [[0], [1]])
                self.assertIn(words, merged.text)
                self.assertEqual(merged.is_complete, "incomplete" not in words)

    def test_native_frames_are_equal_wherever_their_library_is(self):
        def at(base, offset):
            native = {"kind": "native", "module": "libc.so.6", "frame": 0}
            return thread({**native, "function": None, "pc": hex(base + offset)})

        places = [(0x7000, 0x10), (0x9000, 0x10), (0x7000, 0x20)]
        merged = Merged(*(document(rank, at(*place)) for rank, place in enumerate(places)))
        self.assertEqual([ranks for ranks, _ in merged.stacks], [[2], [0, 1]])

    def test_what_is_said_of_a_process_is_kept(self):
        merged = Merged(
            document(0, tasks=[thread("serve", name="Task-1")]),
            document(1, signal={"name": "SIGSEGV"}, problem="a cycle"),
            document(2, python={"version": "3.9.0"}, host="\x1b[2J"),
            document(0),
        )
        for words in (
            'rank 0, process 100 on node: task "Task-1"',
            "rank 1: received SIGSEGV",
            "rank 1: threads may be missing: a cycle",
            "rank 2: CPython 3.9.0",
            "on \\x1b[2J",
            "rank 0: an earlier document is of the same process",
        ):
            self.assertIn(words, merged.text)
        self.assertFalse(merged.is_complete)


class InputTest(unittest.TestCase):
    def test_a_cut_anywhere_costs_the_others_nothing(self):
        whole = document(1, thread("f"), thread("g"))
        for size in range(2, len(whole) - 1):
            for end in ("\n", ""):
                merged = Merged(document(0), whole[:size], end, document(2), document(3))
                self.assertEqual(merged.ranks, [0, 2, 3])
                self.assertEqual([number for number, _ in merged.skipped], [2])

    def test_foreign_lines(self):
        for line in (
            "mpirun has exited",
            "[1, 2]",
            "NaN",
            "[" * 100_000,
            '{"schema": 1, "samples": 3}',
            document(1, schema=2).strip(),
            document(1, {**thread(), "frames": 0}).strip(),
        ):
            with self.subTest(line[:40]):
                merged = Merged(document(0), line, "\n\n", document(2))
                self.assertEqual((merged.ranks, len(merged.skipped)), ([0, 2], 1))

    def test_any_value_of_the_wrong_type_is_refused_or_shown(self):
        def damaged(value):
            keys = value if isinstance(value, dict) else range(len(value))
            for key in keys:
                inner = damaged(value[key]) if isinstance(value[key], (dict, list)) else ()
                for other in (None, True, -1, 1.5, "\x1b", [], [1], {}, {"a": 1}, *inner):
                    copy = value.copy()
                    copy[key] = other
                    yield copy

        native = {"kind": "native", "function": None, "pc": "0x1", "frame": 0}
        odd = thread(native, {**frame("f"), "locals": {"x": "1"}}, gil="holds", exception={})
        for each in damaged(json.loads(document(1, odd, signal={"name": "SIGBUS"}))):
            groups = StackGroups()
            reader = DocumentReader(groups)
            reader.read("input", [document(0), json.dumps(each)])
            self.assertEqual(len(groups.processes) + len(reader.skipped), 2)
            self.assertNotIn("\x1b", "".join(MergedText(groups, Style()).render()))

    def test_labels_and_other_spellings(self):
        compact = json.dumps(json.loads(document(2)), separators=(",", ":"), sort_keys=True)
        merged = Merged(" 0: ", document(0), "[pod/a] ", document(1)[:-1], "\r\n", compact)
        self.assertEqual((merged.stacks, merged.skipped), ([([0, 1, 2], ["barrier", "main"])], []))

    def test_mixed_output_never_gives_one_rank_the_stack_of_another(self):
        lines = [document(rank, thread(*[f"f{rank}"] * 3)) for rank in range(4)]
        for seed in range(300):
            chance = random.Random(seed)
            size = chance.randrange(len(lines[0]) // 3, len(lines[0]) - 4)
            queues = [[line[at : at + size] for at in range(0, len(line), size)] for line in lines]
            order = [rank for rank, queue in enumerate(queues) for _ in queue]
            chance.shuffle(order)
            pieces = [(rank, queues[rank].pop(0)) for rank in order]
            merged = Merged(*(piece for _, piece in pieces))
            for ranks, functions in merged.stacks:
                self.assertEqual(functions, [f"f{ranks[0]}"] * 3, seed)
            if len(merged.ranks) < 4:
                self.assertIn(MIXED, dict(merged.skipped).values(), seed)
            tagged = Merged(*(f"[1,{rank}]<stdout>:{piece}" for rank, piece in pieces))
            self.assertEqual(tagged.stacks, [([rank], [f"f{rank}"] * 3) for rank in range(4)])


class RankTest(unittest.TestCase):
    def test_the_innermost_launcher_counts(self):
        for environment, rank in [
            ({}, None),
            ({"SLURM_PROCID": "3"}, 3),
            ({"SLURM_PROCID": "3", "PMI_RANK": "0"}, 0),
            ({"SLURM_PROCID": "3", "OMPI_COMM_WORLD_RANK": "12"}, 12),
            ({"SLURM_PROCID": "3", "RANK": "25", "WORLD_SIZE": "32"}, 25),
            ({"RANK": "25"}, None),
            ({"PMIX_RANK": "-1"}, None),
            ({"PMIX_RANK": "9" * 5000}, None),
        ]:
            self.assertEqual(rank_in(environment.get), rank, environment)
