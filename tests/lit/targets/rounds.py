"""Runs one function for ever. With `trace` as the last argument, it runs it once instead, and
reports each call path that Python saw and each function's lines."""

import dis
import sys

import handshake


def _name(code):
    return getattr(code, "co_qualname", code.co_name)


def _trace(work):
    paths, lines = set(), {}

    def record(frame, event, _):
        if event != "call":
            return
        code = frame.f_code
        starts = (line for _, line in dis.findlinestarts(code))
        lines.setdefault(_name(code), []).extend({None, code.co_firstlineno, *starts})
        path = [_name(code)]
        while frame.f_code is not work.__code__:
            frame = frame.f_back
            path.append(f"{_name(frame.f_code)}:{frame.f_lineno}")
        paths.add(";".join(reversed(path)))

    sys.setprofile(record)
    work()
    sys.setprofile(None)
    handshake.announce(paths=sorted(paths), lines={k: list(set(v)) for k, v in lines.items()})
    handshake.park()


def repeat(work, warm_up):
    if handshake.ARGUMENTS[-1:] == ["trace"]:
        _trace(work)
    for _ in range(warm_up):  # so that the interpreter specialises it
        work()
    handshake.announce()
    while True:
        work()
