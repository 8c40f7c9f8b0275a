"""Compares py-stack with what the interpreter says of itself (targets/handshake.py, `freeze`)."""

import itertools
import json


def assert_stacks_match(session, target):
    expected = json.loads((target.folder / "oracle.json").read_text())
    shown = session.json("py-stack all --json")
    assert shown["schema"] == 1
    assert shown["python"] == expected["python"], shown["python"]

    threads = {thread["tid"]: thread for thread in shown["threads"]}
    tids = sorted(thread["tid"] for thread in shown["threads"])
    assert tids == sorted(thread["tid"] for thread in expected["threads"]), tids
    numbers = {thread["thread"] for thread in shown["threads"]}
    assert None not in numbers and len(numbers) == len(tids), numbers

    for truth in expected["threads"]:
        _assert_thread_matches(threads[truth["tid"]], truth, expected["checked_by"])


def _assert_thread_matches(thread, truth, checked_by):
    summary = ascii({key: value for key, value in thread.items() if key != "frames"})
    frames = [[frame["function"], frame["file"], frame["line"]] for frame in thread["frames"]]
    for depth, (ours, theirs) in enumerate(itertools.zip_longest(frames, truth["frames"])):
        assert ours == theirs, f"#{depth} is {ours!a}, not {theirs!a}, in {summary}"
    assert {frame["kind"] for frame in thread["frames"]} == {"python"}, summary
    assert thread["name"] == truth["name"], f"not named {truth['name']!a}: {summary}"
    assert thread["gil"] in truth["gil"], f"the GIL is not in {truth['gil']}: {summary}"
    if truth["frames"][-1][0] == "outer":  # throw() on 3.9 and 3.10 cuts Python's own view too
        assert thread["verdict"] == "incomplete", summary
    else:
        assert (thread["verdict"], thread["problem"]) == ("complete", None), summary
    assert thread["checked_by"] == checked_by, summary
    assert (thread["interpreter"], thread["omitted_frames"]) == (0, 0), summary
