# PYTHONS: 3.11.17 3.12.15 3.13.16 3.13.13t 3.14.0 3.14.8 3.14.7t 3.15.1
"""py-stack --tasks agrees with asyncio itself, live and from a core."""

import json

from harness.session import Session
from harness.target import Target


def check(document, oracle):
    assert document["tasks_problem"] is None, document["tasks_problem"]
    tasks = {task["id"]: task for task in document["tasks"]}
    assert tasks.keys() == oracle.keys(), (tasks, oracle)
    threads = {thread["name"]: thread for thread in document["threads"]}
    for key, expected in oracle.items():
        task = tasks[key]
        thread = threads["side" if task["name"] in ("side", "beside") else "MainThread"]
        assert (task["problem"], task["tid"]) == (None, thread["tid"]), task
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


with Target("tasks.py", 20) as target, Session() as session:
    oracle = json.loads((target.folder / "tasks.json").read_text())
    session.attach(target)
    check(session.json("py-stack all --tasks --json"), oracle)
    text = session.run("py-stack --tasks")
    assert f"{len(oracle)} asyncio tasks" in text, text
    assert text.count("Deadlock: ") == 1, text
    assert 'awaits "ping", which awaits "pong".' in text or 'which awaits "ping".' in text, text
    assert '\n    awaits 20 tasks "worker-' in text, text
    assert text.count('awaits task "shared"') == text.count('[awaits "shared", shown') == 1, text
    core = session.write_core("core")
    session.kill()
    session.open_core(core, target.executable)
    check(session.json("py-stack all --tasks --json"), oracle)
    core.unlink()
