"""Run by each interpreter: prints its version, its headers and its opcodes as JSON."""

from __future__ import annotations

import dis
import json
import re
import sys
import sysconfig

# The letters are those of pyu_opcode_kind.
KINDS = {
    "c": "CALL CALL_KW CALL_FUNCTION_EX BINARY_SUBSCR BINARY_OP LOAD_ATTR",
    "g": "FOR_ITER SEND",
    "r": "RETURN_VALUE RETURN_CONST RETURN_GENERATOR",
    "y": "YIELD_VALUE RESUME",
    "u": "LINE INSTRUCTION ENTER_EXECUTOR TRACE_RECORD",
}
# And these of pyu_opcode_flow. Other jumps are told by their names.
FLOWS = {
    "x": "RETURN_VALUE RETURN_CONST RAISE_VARARGS RERAISE",
    "j": "JUMP_FORWARD",
    "A": "JUMP_ABSOLUTE",
    "J": "JUMP_BACKWARD",
    "N": "JUMP_BACKWARD_NO_INTERRUPT",
    "i": "FOR_ITER",
    "s": "SETUP_FINALLY SETUP_WITH SETUP_ASYNC_WITH",
    "p": "POP_BLOCK",
    "f": "CALL_FINALLY",
    "e": "EXTENDED_ARG",
    "r": "RESUME",
    "q": "END_FOR END_SEND END_ASYNC_FOR POP_ITER",
    "l": "LINE",
    "h": "INSTRUCTION",
    "u": "ENTER_EXECUTOR TRACE_RECORD",
}
FUSED = re.compile(r".*__.*|COMPARE_OP_.*_JUMP|BINARY_OP_INPLACE_ADD_UNICODE")


def flows() -> str:
    flow_of = {name: flow for flow, names in FLOWS.items() for name in names.split()}
    table = ["u"] * 256
    for name, number in vars(dis).get("_all_opmap", dis.opmap).items():
        base = vars(dis).get("deoptmap", {}).get(name, name).replace("INSTRUMENTED_", "")
        flow = "2" if FUSED.fullmatch(name) else "."
        if dis.opmap.get(base) in dis.hasjrel:
            flow = "B" if "BACKWARD" in base else "b"
        elif dis.opmap.get(base) in dis.hasjabs:
            flow = "a"
        if number < 256:
            table[number] = flow_of.get(base, flow)
    return "".join(table)


def opcodes() -> tuple[str, str]:
    """For each opcode its kind, and the number of cache units that follow it."""
    kind_of = {name: kind for kind, names in KINDS.items() for name in names.split()}
    internals = vars(dis)
    cache_sizes = internals["_inline_cache_entries"]
    if isinstance(cache_sizes, list):
        cache_sizes = dict(zip(dis.opname, cache_sizes))
    kinds, caches = ["u"] * 256, ["0"] * 256
    for name, number in internals["_all_opmap"].items():
        if number < 256:
            base = internals["deoptmap"].get(name, name).replace("INSTRUMENTED_", "")
            kinds[number] = kind_of.get(base, ".")
            caches[number] = chr(ord("0") + cache_sizes.get(base, 0))
    return "".join(kinds), "".join(caches)


if __name__ == "__main__":
    description = {
        "minor": sys.version_info.minor,
        "free_threaded": bool(sysconfig.get_config_var("Py_GIL_DISABLED")),
        "include": sysconfig.get_path("include"),
        "opcodes": [*(opcodes() if sys.version_info >= (3, 11) else ("", "")), flows()],
    }
    print(json.dumps(description))
