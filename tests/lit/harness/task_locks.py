"""Compares the waits and deadlocks of targets/task_locks.py with what asyncio recorded."""

import re

from harness.target import TARGETS
from harness.task_readers import tasks_by_id

SOURCE = (TARGETS / "task_locks.py").read_text().splitlines()
LENDERS = ("lent", "signalled")  # how the scenes start whose `async with` does not show the holder


def scene_of(task):
    return task["name"].partition("/")[0]


def scenes_with(outcome, facts):
    return {name for name, each in facts["outcomes"].items() if each == outcome}


def assert_waits_match(tasks, facts):
    waits = {key: task["waits_for"] for key, task in tasks.items() if task["waits_for"]}
    assert waits.keys() == facts["waits"].keys(), (waits, facts)
    for key, (lock, holder) in facts["waits"].items():
        wait, is_lent = waits[key], scene_of(tasks[key]).startswith(LENDERS)
        expected = lock, None if is_lent else holder, "doubtful" if is_lent else "known"
        assert (wait["address"], wait["held_by"], wait["owner"]) == expected, tasks[key]
        assert is_lent or "async with" in SOURCE[wait["taken_at"]["line"] - 1], wait


def assert_locks_match(text, document, facts):
    tasks = tasks_by_id(document, "asyncio")
    assert_waits_match(tasks, facts)
    assert document["deadlocks"] == [], document["deadlocks"]
    for cycle in document["task_deadlocks"]:
        for waiter, blocker in zip(cycle, [*cycle[1:], cycle[0]]):
            holder = facts["waits"].get(waiter, [None, None])[1]
            assert holder == blocker or waiter in tasks[blocker]["awaited_by"], cycle
    dead = {scene_of(tasks[cycle[0]]) for cycle in document["task_deadlocks"]}
    assert dead == scenes_with("deadlock", facts), dead ^ scenes_with("deadlock", facts)

    assert "\x1b" not in text and r'held by "escaped/\x1b[2J"' in text, text
    named = set(re.findall(r'^"(\w+).* a cancellation may end that\.$', text, re.MULTILINE))
    more = re.search(r"^And (\d+) more such cycle", text, re.MULTILINE)
    expected = scenes_with("may-end", facts)
    assert named <= expected and len(named) + int(more[1] if more else 0) == len(expected), text
    queue = r'5 tasks "bank/queued" in thread \d: each waits for the Lock task_locks.RENT.lock, '
    assert re.search(queue + r'held by "bank/nightly" since task_locks.py:\d+\n', text), text
    assert re.search(r'"lent" took it at task_locks.py:\d+, but may have released it', text), text
