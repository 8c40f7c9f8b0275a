"""Release 0.1's commands, options, JSON keys, exit statuses and installed files are still there.

It notes what an installed tree does, as lines of text. Each line that the release gave must be
among them. docs/testing.md tells how those were recorded.
"""

# REQUIRES: kernel-cores
import json
import os
import re
import signal
import sys
from pathlib import Path

from harness import matrix
from harness.launcher import Launcher, closed_pipe
from harness.outside import run
from harness.profiles import find_summary
from harness.session import Session
from harness.target import Target

RELEASE = matrix.CHECKOUT / "tests/released/0.1"
FREE_KEYS = ("locals", "rejected")  # their own keys are data
FIXED_VALUES = ("schema", "phase", "verdict", "checked_by", "kind", "state", "ended_by")
ENDINGS = {
    "folded": ".folded",
    "flamegraph": ".html",
    "speedscope": ".speedscope.json",
    "gecko": ".gecko.json",
    "pprof": ".pprof",
    "pstats": ".pstats",
    "tachyon": ".tach",
}
STACK_OPTIONS = (
    "all --locals --tasks --limit 20",
    "name:side 1 --native --plumbing",
)
SAMPLE_OPTIONS = (
    "2 --rate max --blocking --mode wall --thread side",
    "2 --until-stop --nonblocking --mode cpu --output a --format folded",
    "--duration 0.02 --mode gil --tasks",
    "2 --mode exception",
    "2 --native --plumbing",
    "2 --waiting-tasks " + " ".join(f"-o p{ending}" for ending in ENDINGS.values()),
)
PROFILE_OPTIONS = (
    "p.tach --sort self --limit 3",
    "p.tach --sort total --tree",
    "p.folded --lines forever",
    "p.folded --diff p.folded -o d.html",
    *(f"p.tach --output out --format {name}" for name in ENDINGS),
)
seen = set()


def note_json(label, value, path=""):
    if isinstance(value, list):
        for item in value:
            note_json(label, item, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith(FREE_KEYS):
        for key, item in value.items():
            note_json(label, item, f"{path}.{key}")
    seen.add(f"key {label} {path or '.'}")
    if path.rpartition(".")[2] in FIXED_VALUES:
        seen.add(f"value {label} {path} {json.dumps(value)}")
    elif value is not None:
        kind = "number" if type(value) in (int, float) else type(value).__name__
        seen.add(f"type {label} {path or '.'} {kind}")


def note_summary(label, summary):
    """What these two lists hold depends on the machine's load."""
    note_json(label, {**summary, **{key: summary[key][:0] for key in ("advice", "notes")}})


def note_options(label, text):
    options = re.findall(r"^ +(-.*?)(?:  |$)", text, re.MULTILINE)
    seen.update(f"option {label} {each}" for each in re.findall(r"--?[a-z-]+", " ".join(options)))


def note_status(label, *words, **options):
    ended = launcher.attempt(*words, **options)
    seen.add(f"status {label}: {ended.status}")
    return ended.output


def note_files():
    run("cmake", "--install", matrix.prefix(), "--prefix", "installed")
    # The rest of share/pyunwind is private, the manual may change, and so may the full version.
    public = r"(bin|include|lib)/.*(?<!\.\d\.\d)|share/pyunwind/pyunwind_(gdb|lldb)\.py"
    public += r"|share/doc/pyunwind/(README\.md|LICENSE|copyright|examples/.*)"
    for path in Path("installed").rglob("*"):
        name = str(path.relative_to("installed"))
        if path.is_file() and re.fullmatch(public, name):
            seen.add(f"file {name}")
    symbols = run("nm", "--dynamic", "--defined-only", "installed/lib/libpyunwind.so.0")
    seen.update(f"symbol {name}@{v}" for name, v in re.findall(r" T (\w+)@+(\S+)", symbols))


def note_debugger(target):
    with Session() as session:
        session.attach(target)
        for command in ("py-stack", "py-sample", "py-profile", "py-info"):
            note_options(command, session.run(f"{command} --help"))
        session.run("py-info")
        session.run("py-stack -o one.txt --output one.txt")
        for options in STACK_OPTIONS:
            note_json("py-stack", session.json(f"py-stack {options} --json"))
        for options in SAMPLE_OPTIONS:
            note_summary("py-sample", find_summary(session.run(f"py-sample {options} --json")))
        for options in ("", *PROFILE_OPTIONS):
            session.run(f"py-profile {options}")
        session.detach()


def note_launcher(target):
    for command in ("stack", "sample", "info", "profile", "setup"):
        note_options(command, note_status(f"{command} --help", command, "--help"))
    note_status("info", "info", "-p", target.pid)
    note_json("stack", json.loads(note_status("stack", "stack", "-p", target.pid, "--json")))
    note_status("no such thread", "stack", "-p", target.pid, "nameless")
    note_status("unknown option", "stack", "-p", target.pid, "--no-such-option")
    note_status("no target", "stack")
    note_status("profile", "profile", "p.tach")
    note_status("missing profile", "profile", "missing.tach")
    with closed_pipe() as pipe:
        note_status("closed pipe", "profile", "p.tach", stdout=pipe)

    home = Path("home").resolve()
    home.mkdir()
    launcher.environment.update(HOME=str(home), XDG_CONFIG_HOME=str(home))
    note_status("setup", "setup")
    seen.update(f"setup writes {path.name}" for path in home.iterdir())
    note_status("setup --remove", "setup", "--remove")

    core = target.dump_core()
    shown = note_status("core", "stack", core, target.executable, "--thread", "side", "--json")
    note_json("stack CORE", json.loads(shown))
    note_status("info of a core", "info", core)
    os.truncate(core, os.path.getsize(core) - (1 << 20))  # which loses the main thread's C stack
    note_status("incomplete stack", "stack", core)


def note_endings():
    for label, end in (
        ("exit", lambda target, _: target.send("exit")),
        ("crash", lambda target, _: target.process.send_signal(signal.SIGSEGV)),
        ("SIGTERM", lambda _, process: process.terminate()),
    ):
        with Target("busy.py", "alone") as target:
            process = launcher.start_sampling(target, "--nonblocking", "--json", order="answer")
            end(target, process)
            ended = launcher.finish(process)
            seen.add(f"status sample until {label}: {ended.status}")
            note_summary(f"sample until {label}", json.loads(ended.output))


def note_rare_keys():
    with Target("troubles.py") as target:
        note_json("stack", launcher.json("stack", "-p", target.pid))
    with Target("interpreters.py") as target:
        threads = launcher.json("stack", "-p", target.pid, "--native")["threads"]
        stateless = next(each["thread"] for each in threads if each["interpreter"] is None)
        note_json("stack", launcher.json("stack", "-p", target.pid, "1", stateless))


launcher = Launcher()
note_files()
with Target("tasks.py", "2") as target:
    target.wait_until_paused()
    note_debugger(target)
    note_launcher(target)
note_endings()
note_rare_keys()

if sys.argv[1:] == ["--record"]:
    Path("commands.txt").write_text("".join(f"{line}\n" for line in sorted(seen)))
else:
    lost = set((RELEASE / "commands.txt").read_text().splitlines()) - seen
    assert not lost, "Release 0.1 had:\n" + "\n".join(sorted(lost))
