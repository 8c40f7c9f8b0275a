"""The guide and the README show what the commands print, but for paths and numbers."""

# PYTHONS: newest
import re

from harness import matrix
from harness.extensions import build_crasher, unwinding_session
from harness.process import spawn, wait_until_still


def transcripts(page):
    text = (matrix.CHECKOUT / page).read_text()
    return re.findall(r"```\n\(gdb\) (.*?)\n(.*?)```", text, re.DOTALL)


DEADLOCK, CRASH, _, SERVICE, _ = transcripts("docs/guide.md")
[FIRST_SCREEN] = transcripts("README.md")
FUTEX, EPOLL_WAIT, EPOLL_PWAIT = "202", "232", "281"


def is_asleep_for_good(task):
    call, *arguments = (task / "syscall").read_text().split()
    if call in (EPOLL_WAIT, EPOLL_PWAIT):
        return arguments[3].endswith("ffffffff")
    return call == FUTEX and arguments[3] == "0x0"


def wait_until_stuck(process, threads):
    """No thread has a time limit, and none has run between two looks, so none ever will."""
    wait_until_still(
        process.pid, lambda tasks: len(tasks) == threads and all(map(is_asleep_for_good, tasks))
    )


def general(text):
    text = re.sub(r"(?:\.\.\.)?/\S*/(?=\w+\.py)", ".../", text)
    return re.sub(r"0x[0-9a-f]+|LWP \d+", "N", text)


def check(session, transcript):
    """A line of three dots stands for any number of lines."""
    command, shown = transcript
    pattern = "".join(
        "(?:.*\n)*?" if line == "..." else re.escape(line) + "\n"
        for line in general(shown).splitlines()
    )
    actual = general(session.run(command))
    assert re.fullmatch(pattern, actual), f"The page differs from:\n{actual}"


with unwinding_session() as session:
    for example, threads, shown in (
        ("deadlock", 2, [DEADLOCK, FIRST_SCREEN]),
        ("stuck_service", 1, [SERVICE]),
    ):
        script = matrix.CHECKOUT / f"examples/{example}.py"
        process = spawn([matrix.find_python(matrix.this_python()), script])
        wait_until_stuck(process, threads)
        session.attach(process)
        for transcript in shown:
            check(session, transcript)
        session.kill()
        process.wait()

if session.kind == "gdb":  # each debugger has its own unwinder and frame numbers
    argv = [matrix.find_python(matrix.this_python()), matrix.CHECKOUT / "examples/render.py"]
    with unwinding_session() as session:
        for command in session.dialect.prepare(list(map(str, argv)), build_crasher(), "log"):
            session.run(command)
        session.run("run")
        check(session, CRASH)
