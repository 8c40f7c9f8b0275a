"""Runs inside the debugger, and uses its traps as a command would."""

import json

from pyunwind.errors import CommandError
from pyunwind.traps.interface import TrapKind

ACCESS, WRITE, EXECUTE = TrapKind.ACCESS, TrapKind.WRITE, TrapKind.EXECUTE
seen = []
kept = []
hosts = []


def debugger():
    return hosts[-1]


def answer(host, call):
    hosts.append(host)
    host.write(f"= {json.dumps(eval(call))}\n")


def in_gdb(call):
    from pyunwind_gdb_plugin.adapter import GdbDebugger

    answer(GdbDebugger(False), call)


def in_lldb(host, call, context, result, _names):
    from pyunwind_lldb_plugin.adapter import LldbDebugger

    answer(LldbDebugger(host, context, result), call)


def address(name):
    with debugger().target() as target:
        return target.lookup(name)[0]


def add(kind, name, callback, offset=0, **options):
    try:
        kept.append(debugger().traps().add(kind, address(name) + offset, callback, **options))
    except CommandError as error:
        return str(error)
    return None


def clear():
    while kept:
        debugger().traps().remove(kept.pop())
    seen.clear()


def stop_at(value):
    counter = address("counter")

    def callback(hit):
        seen.append(int.from_bytes(hit.read(counter, 8), "little"))
        return f"reached {value}" if seen[-1] == value else None

    return callback


def relay(count):
    """Each hit moves the trap to the next cell."""
    traps, cells = debugger().traps(), address("cells")

    def callback(_hit):
        seen.append((kept[0].place.address - cells) // 8)
        traps.remove(kept.pop())
        kept.append(traps.add(ACCESS, cells + len(seen) % 8 * 8, callback))
        return "relayed" if len(seen) == count else None

    add(ACCESS, "cells", callback)


def run():
    outcome = debugger().traps().run(debugger())
    return [len(outcome.traps), outcome.stop.reason]


def listen():
    traps = debugger().traps()

    def listener(event, target, _console):
        assert not target or not target.lookup("missing")  # a command that fails, in GDB
        if seen[-1:] != [event.name]:
            seen.append(event.name)
        if event.name == "LOAD" and not any(trap.is_set for trap in kept):
            kept.append(traps.add(EXECUTE, target.lookup("finished")[0], lambda _: "done"))

    traps.listen(listener)
