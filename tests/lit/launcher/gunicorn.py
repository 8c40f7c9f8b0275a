# Under real gunicorn, the hung worker stands out, and the one that replaces it joins the profile.
# PYTHONS: gunicorn
# DEBUGGERS: gdb
import json
import os
import signal
import socket
from pathlib import Path

from harness import matrix
from harness.launcher import Launcher
from harness.process import sleeps_in, wait_until
from harness.profiles import read_folded
from harness.target import TARGETS

launcher = Launcher()
launcher.debugger = None


def marked(kind):
    return {int(path.name.partition("-")[2]) for path in Path().glob(f"{kind}-*")}


def idle_workers():
    return {pid for pid in marked("worker") - marked("hung") if sleeps_in(pid, "select")}


def hang():
    client = socket.socket(socket.AF_UNIX)
    client.connect("socket")
    client.sendall(b"GET /hang HTTP/1.0\r\n\r\n")
    wait_until(lambda: any(sleeps_in(pid, "pause") for pid in marked("hung")))
    return client


def is_sampled(pid):
    """A sampler keeps the files of each thread open."""
    links = (os.path.realpath(path) for path in Path(f"/proc/{run.pid}/fd").iterdir())
    return any(link.startswith(f"/proc/{pid}/task/") for link in links)


gunicorn = [matrix.find_python(matrix.this_python()), "-m", "gunicorn", "--workers", 3]
gunicorn += ["--bind", "unix:socket", "--pid", "master", "--timeout", 600, "--no-control-socket"]
gunicorn += ["--graceful-timeout", 1, "--pythonpath", TARGETS]
launcher.environment["PYTHONDONTWRITEBYTECODE"] = "1"
words = ("--subprocesses", "--rate", 100, "--json", "-o", "p.folded")
run = launcher.start("sample", *words, "--", *gunicorn, "web_app")
try:
    wait_until(lambda: len(idle_workers()) == 3)
    master = int(Path("master").read_text())
    with hang():
        [hung] = marked("hung")
        text = launcher.attempt("stack", "-p", master, "--subprocesses").output
        groups = text.split("\n\n")
        [odd] = [group for group in groups if " hang " in group]
        assert odd.startswith(f"1 process\n  process {hung}:"), odd
        assert groups[-1].startswith("2 processes"), text
        os.kill(hung, signal.SIGKILL)
    wait_until(lambda: len(idle_workers()) == 3)
    wait_until(lambda: all(map(is_sampled, idle_workers())))
    run.terminate()
    ended = launcher.finish(run)
finally:
    if run.poll() is None:
        os.killpg(run.pid, signal.SIGKILL)

summary = json.loads(ended.output)
assert (ended.status, summary["detail"]) == (0, "status 0"), ended
everyone = {master, *marked("worker")}
assert len(everyone) == 5
assert {each["pid"] for each in summary["processes"] if each["samples"]} == everyone
rows = read_folded("p.folded")
assert {process for process, _, _ in rows} == {f"process {pid}" for pid in everyone}
assert {process for process, frames, _ in rows if frames[-1].startswith("hang ")} == {
    f"process {hung}"
}
