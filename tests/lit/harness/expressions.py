"""Compares py-show with what eval gave in targets/expressions.py."""

import json

PLACE = "--thread values --frame inner"
_REFUSALS = ("runs no code", "Arithmetic works on numbers only")
# One trip to the debugger for all of them.
_SHOW_ALL = """
import json
from pyunwind.errors import CommandError
from pyunwind.commands.show import COMMAND

def show(debugger, line):
    try:
        return json.loads("".join(COMMAND.execute(debugger, COMMAND.parse(line)).texts))
    except CommandError as error:
        return {"error": str(error)}

if "gdb" in __import__("sys").modules:
    from pyunwind_gdb_plugin.adapter import GdbDebugger
    debugger = GdbDebugger(False)
else:
    import lldb
    from pyunwind_lldb_plugin.adapter import LldbDebugger
    context = lldb.SBExecutionContext(lldb.debugger.GetSelectedTarget().GetProcess())
    debugger = LldbDebugger(lldb.debugger, context, lldb.SBCommandReturnObject())
with open("lines.json") as file:
    _answer([show(debugger, line) for line in json.load(file)])
"""


def _is_refused(shown):
    return any(words in shown.get("error", "") for words in _REFUSALS)


def _agrees(case, shown):
    if case["ran_code"]:
        return _is_refused(shown)
    if "error" in case or "error" in shown:
        return "error" in case and "error" in shown and shown["error"].count("\n") == 1
    same_type = shown["type"].rpartition(".")[2] == case["type"]
    return same_type and all(shown[key] == case[key] for key in ("value", "address") if key in case)


def assert_expressions_match(session, target, groups=("plain", "refused", "generated")):
    recorded = json.loads((target.folder / "expressions.json").read_text())
    wrong = []
    for group in groups:
        cases = recorded[group]
        with open("lines.json", "w") as file:
            json.dump([f"--json --full {PLACE} {case['text']}" for case in cases], file)
        answers = list(zip(cases, session.probe(_SHOW_ALL), strict=True))
        if group == "generated":  # where C code or an operator outside the subset may be needed
            answers = [(c, s) for c, s in answers if c["ran_code"] or not _is_refused(s)]
            assert sum("error" not in shown for _, shown in answers) > len(cases) / 4
        else:
            assert all(case["ran_code"] == (group == "refused") for case in cases), cases
        wrong += [
            f"{case!a}\n  {shown!a}"[:600] for case, shown in answers if not _agrees(case, shown)
        ]
    assert not wrong, "\n".join([f"{len(wrong)} differ:", *wrong[:20]])
