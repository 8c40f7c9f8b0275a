"""Runs a program under Python breakpoints, and under sys.settrace to compare."""

import json
import re
import subprocess
from pathlib import Path

from harness import matrix
from harness.target import TARGETS

_HIT = re.compile(r"^Python breakpoints? \d.*, (\S+) at (\S+):(\d+)$", re.MULTILINE)


def python():
    return matrix.find_python(matrix.this_python())


def traced_lines(module, runs=1):
    """The lines of a module's file that are reported as it is imported and its main() is run."""
    command = [python(), "-B", TARGETS / "run_module.py", module, str(runs), "trace"]
    return json.loads(subprocess.check_output(command, timeout=120))


def prepare(session, *arguments, environment=None):
    """Makes ready to run the interpreter. Its output goes to the file `log`."""
    argv = [python(), "-B", *map(str, arguments)]
    for command in session.dialect.prepare(
        argv, {"PYTHONHASHSEED": "0", **(environment or {})}, Path("log").resolve()
    ):
        session.run(command)


def hit_of(output):
    """The function and the line of the hit that a command has printed, or None."""
    found = _HIT.search(output)
    return found and (found[1].rpartition(".")[2], int(found[3]))


def hits_until_exit(session, command, at_hit=lambda hit: None):
    hits = []
    while True:
        output = session.run(command)
        assert "may miss" not in output, output
        if not (hit := hit_of(output)):
            assert re.search(r"exited (normally|with status = 0)", output), output
            return hits
        hits.append(hit)
        at_hit(hit)
        command = "continue"
