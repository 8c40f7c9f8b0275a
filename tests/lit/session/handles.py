# One thread's stack, one variable and one object are read alone, and agree with the interpreter.
# PYTHONS: oldest 3.11 3.14t newest
# DEBUGGERS: gdb
import json

from harness.session import Session
from harness.target import Target

READING = """
from pyunwind.session.inferior import open_session
from pyunwind_gdb_plugin.adapter import GdbDebugger
debugger = GdbDebugger(False)
with debugger.target() as target, open_session(target, debugger) as session:
    snapshot, selection = session.read_stacks(session.select(["scopes"]), 0)
    inspector, found = session.inspector, []
    for frame in inspector.frame_addresses(selection.threads[0].state)[1:3]:
        objects = {name: inspector.find_variable(frame, name) for name in NAMES}
        found.append({n: (at, inspector.read_value(at)) for n, at in objects.items() if at})
_answer([found, [place.function for place in snapshot.locations]])
"""
NAMES = ["argument", "größe", "shared", "gone", "own", "ow", "owner", "NAMES", "own\0", ""]

with Target("scopes.py") as target, Session() as session:
    session.attach(target)
    found, functions = session.probe(f"NAMES = {NAMES!a}{READING}")
    assert found == json.loads((target.folder / "scopes.json").read_text()), found
    assert [len(variables) for variables in found] == [3, 3]
    assert "outer" in functions and "freeze" not in functions, functions
