"""Compares py-stack --tasks with what asyncio recorded in targets/tasks.py."""

import json


def assert_tasks_match(session, target):
    document = session.json("py-stack all --tasks --locals --json")
    oracle = json.loads((target.folder / "tasks.json").read_text())
    assert document["tasks_problem"] is None, document["tasks_problem"]
    tasks = {task["id"]: task for task in document["tasks"]}
    assert tasks.keys() == oracle.keys(), (tasks, oracle)
    threads = {thread["name"]: thread for thread in document["threads"]}
    for key, expected in oracle.items():
        task = tasks[key]
        thread = threads["side" if task["name"] in ("side", "beside") else "MainThread"]
        assert (task["kind"], task["problem"], task["tid"]) == ("asyncio", None, thread["tid"]), (
            task
        )
        frames = [[frame["function"], frame["line"]] for frame in task["frames"]]
        if task["running"]:
            assert task["frames"] == thread["frames"][: len(frames)], task
            assert frames[-1][0] == task["name"], task
        shown = {
            "name": task["name"],
            "awaited_by": sorted(tasks[awaiter]["name"] for awaiter in task["awaited_by"]),
            "running": task["running"],
            "frames": None if task["running"] else frames,
        }
        assert shown == expected, (shown, expected)
        if task["name"] in ("ping", "pong"):
            other = "pong" if task["name"] == "ping" else "ping"
            assert task["frames"][0]["locals"] == {"name": repr(other)}, task
    return len(tasks)
