"""Computes beside two parked threads, one of which `threading` never sees, and announces their
stacks. It needs no extension module, unlike handshake.py: those need exported symbols."""

import _thread
import json
import os
import sys
import threading
import time

never = _thread.allocate_lock()
never.acquire()
parked = {}


def park(name):
    parked.setdefault(name, (_thread.get_ident(), _thread.get_native_id())) and never.acquire()


def items(name):
    yield park(name)


def wait(name):
    return sorted([name], key=lambda name: next(items(name)))


def stack(frame):
    while frame:
        code = frame.f_code
        yield getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno
        frame = frame.f_back


def hot():
    total = 0
    for number in range(20_000):
        total += number


def main():
    threading.Thread(target=wait, args=["idler"], name="idler", daemon=True).start()
    _thread.start_new_thread(wait, ("",))
    while len(parked) < 2:
        time.sleep(0.001)
    frames = sys._current_frames()
    for _ in range(5):
        hot()
    facts = {
        "version": ".".join(map(str, sys.version_info[:3])),
        "jit": hasattr(sys, "_jit") and sys._jit.is_enabled(),
        "perf": getattr(sys, "is_stack_trampoline_active", bool)(),
        "parked": [
            {"name": name or None, "tid": tid, "frames": list(stack(frames[ident]))}
            for name, (ident, tid) in parked.items()
        ],
    }
    messages = os.open(os.path.join(sys.argv[1], "messages"), os.O_WRONLY)
    os.write(messages, json.dumps(facts).encode() + b"\n")
    os.getppid()  # for a breakpoint
    while True:
        hot()


main()
