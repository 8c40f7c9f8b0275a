"""Checks the waits that pyunwind shows against those that a target has announced."""

import contextlib

from harness.process import wait_until_still
from harness.target import Target


@contextlib.contextmanager
def stuck_target(*arguments, script="waits.py", **options):
    with Target(script, *arguments, **options) as target:
        wait_until_still(target.facts.get("pid", target.pid))
        yield target


def _rotated(cycle):
    first = cycle.index(min(cycle))
    return cycle[first:] + cycle[:first]


def assert_waits_match(document, facts):
    """A wait has "any" for what its thread cannot know, and None for an address."""
    threads = {thread["name"]: thread for thread in document["threads"]}
    names = {thread["tid"]: name for name, thread in threads.items()}
    assert {name: thread["ident"] for name, thread in threads.items()} == facts["idents"]
    assert document["waits_problem"] is None
    wrong = []
    for name, thread in threads.items():
        wait, truth = thread["waits_for"], facts["expected"].get(name)
        shown = wait and {
            **{key: wait[key] for key in ("kind", "name", "owner", "evidence", "timeout")},
            "unconfirmed": wait["unconfirmed"],
            "address": int(wait["address"], 16),
            "holder": wait["held_by"] and names[wait["held_by"]],
            "line": wait["taken_at"] and wait["taken_at"]["line"],
        }
        if shown and truth:
            line = facts["lines"].get(truth["line"], truth["line"])
            truth = {"unconfirmed": False, **truth, "line": line}
            truth["address"] = truth["address"] or "any"
            truth = {key: shown[key] if value == "any" else value for key, value in truth.items()}
        if shown != truth:
            wrong.append(f"{name}:\n  shown {shown}\n  truth {truth}")
    assert not wrong, "\n".join(wrong)
    cycles = sorted(_rotated([names[tid] for tid in cycle]) for cycle in document["deadlocks"])
    assert cycles == sorted(map(_rotated, facts["deadlocks"])), cycles
