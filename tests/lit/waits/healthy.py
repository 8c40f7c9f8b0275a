# A thousand dumps of a healthy, heavily contended program show many waits and no deadlock.
# PYTHONS: 3.12 3.14t
# DEBUGGERS: gdb
# MATRIX: whole
import collections
import itertools
import json
import sys

from harness import matrix
from harness.target import Target

sys.path.insert(0, str(matrix.prefix() / "share/pyunwind"))
from pyunwind_launcher import arguments, moment
from pyunwind_launcher.process_reader import ProcessReader
from pyunwind_launcher.system_calls import SystemCalls

DUMPS = (200 if matrix.this_python().endswith("t") else 800) * matrix.scale()


def dumps(reader, command, options):
    """As the launcher makes them, but without its start, which would take most of the time."""
    with reader.target() as process:
        rehearse = moment.rehearsal_of(command, options, process, reader)
        for count in itertools.count():
            if count >= DUMPS and seen["lock", "known"]:  # or the run would show nothing
                return
            process.end_copy()
            process.calls = SystemCalls(process.pid)
            with moment.copied_moment(process, reader, rehearse, False):
                yield "".join(command.execute(reader, options).texts)


seen = collections.Counter()
with Target("healthy_locks.py") as target:
    command, options = arguments.parse(["stack", "-p", str(target.pid), "--json"])
    for text in dumps(ProcessReader(target.pid, command, options), command, options):
        shown = json.loads(text)
        assert shown["deadlocks"] == [], text
        for thread in shown["threads"]:
            if wait := thread["waits_for"]:
                seen[wait["kind"], wait["owner"]] += 1
                assert wait["held_by"] != thread["tid"] and wait["owner"] != "gone", text
print(*seen.most_common(), sep="\n")
