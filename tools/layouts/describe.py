"""Run by each interpreter: prints its version, its headers and its opcodes as JSON."""

from __future__ import annotations

import dis
import json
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
        "opcodes": opcodes() if sys.version_info >= (3, 11) else ("", ""),
    }
    print(json.dumps(description))
