# A FastAPI request that passes through middleware is one tree, as anyio itself has it.
# PYTHONS: fastapi
import contextlib
import socket

from harness import matrix
from harness.launcher import Launcher
from harness.profiles import read_folded
from harness.target import Target
from harness.task_readers import in_debugger, tasks_by_id

launcher = Launcher()
launcher.debugger = None
PATH = ["run_asgi", "measure", "authenticate", "orders"]


@contextlib.contextmanager
def stuck_server(*arguments):
    with Target("fastapi_app.py", *arguments) as target:
        address = "127.0.0.1", target.facts["port"]
        with socket.create_connection(address) as client:
            client.sendall(b"GET /orders HTTP/1.1\r\nHost: localhost\r\n\r\n")
            parents = target.receive()["parents"]
            target.receive()
            yield target, parents


def on_path(functions):
    return [name for name in (each.split(".")[-1] for each in functions) if name in PATH]


def functions_above(task, tasks):
    own = [frame["function"] for frame in reversed(task["frames"])]
    if not task["awaited_by"]:
        return own
    [awaiter] = task["awaited_by"]
    return functions_above(tasks[awaiter], tasks) + own


with stuck_server() as (target, parents):
    launcher.run("sample", "-p", target.pid, "3", "--waiting-tasks", "-o", "p.folded")
    shell = "stack", "-p", target.pid, "--tasks"
    readings = [(launcher.run(*shell), launcher.json(*shell)), *in_debugger(target)]
children = {key: hex(parent) for key, parent in parents.items() if parent}
assert len(children) >= 6, parents  # older releases of Starlette have helpers too
for text, document in readings:
    tasks = tasks_by_id(document, "asyncio")
    assert tasks.keys() == parents.keys(), (tasks, parents)
    for key, parent in children.items():
        assert tasks[key]["awaited_by"] == [parent], tasks[key]
        if tasks[key]["name"] in ("query", "connection"):
            assert on_path(functions_above(tasks[key], tasks)) == PATH, tasks[key]
    assert '\n            awaits 3 tasks "query"\n' in text, text

rows = [row for row in read_folded("p.folded") if "<task query>" in row[1]]
assert sum(samples for _, _, samples in rows) == 9, rows
for _, frames, _ in rows:
    assert on_path(frame.split(" (")[0] for frame in frames) == PATH, frames

if matrix.this_debugger() == "gdb":
    cause = "the layout of this release of anyio is not known: _task_states was not found"
    with stuck_server("unknown") as (target, parents):
        shell = "stack", "-p", target.pid, "--tasks"
        text = launcher.run(*shell, status=3)
        assert f"Warning: awaiters and waits may be missing: {cause}" in text, text
        assert f"{len(parents)} asyncio tasks" in text, text
        summary = launcher.json("sample", "-p", target.pid, "3", "--tasks")
        assert cause in str(summary["advice"]) and not summary["rejected"], summary
