# In a real gunicorn gevent worker, one stuck request shows with its stack and its variables.
# PYTHONS: gevent
# DEBUGGERS: gdb
import json
import socket
from pathlib import Path

from harness import matrix
from harness.launcher import Launcher
from harness.process import WAIT_SECONDS, spawn, wait_until
from harness.target import TARGETS
from harness.task_readers import places

launcher = Launcher()
launcher.debugger = None
listener = socket.create_server(("127.0.0.1", 0))


def request(path):
    client = socket.create_connection(listener.getsockname(), WAIT_SECONDS)
    client.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
    return client


command = [matrix.find_python(matrix.this_python()), "-B", "-m", "gunicorn", "--worker-class"]
command += ["gevent", "--bind", f"fd://{listener.fileno()}", "--no-control-socket"]
command += ["--timeout", 600, "--graceful-timeout", 0, "--pythonpath", TARGETS, "gevent_app"]
master = spawn(command, pass_fds=[listener.fileno()])
try:
    with request("/hang/7"):
        wait_until(Path("stuck.json").exists)
        stuck = json.loads(Path("stuck.json").read_text())
        with request("/") as other:  # the worker still serves
            assert other.makefile("rb").read().endswith(b"ok")

        # The worker wakes each second, so a stack may be caught amid a call: the status is free.
        plain = launcher.attempt("stack", "-p", master.pid, "--subprocesses").output
        assert " hang " not in plain and "parked greenlets, which --tasks shows" in plain, plain

        words = "stack", "-p", stuck["pid"], "--tasks", "--locals", "--json"
        document = json.loads(launcher.attempt(*words).output)
        assert document["tasks_problem"] is None, document["tasks_problem"]
        [task] = [task for task in document["tasks"] if "hang" in dict(places(task))]
        assert (task["id"], task["tid"]) == (stuck["id"], stuck["pid"]), (task, stuck)
        assert (places(task), task["verdict"]) == (stuck["frames"], "complete"), (task, stuck)
        [frame] = [frame for frame in task["frames"] if frame["function"] == "hang"]
        assert frame["locals"] == {"path": "'/hang/7'"}, frame

        merged = launcher.attempt("stack", "-p", master.pid, "--subprocesses", "--tasks").output
        [group] = [group for group in merged.split("\n\n") if " hang " in group]
        assert f"process {stuck['pid']}: greenlet" in group, group
finally:
    master.terminate()
    master.wait(WAIT_SECONDS)
