"""The target's side of its FIFOs. Like every target, this is valid on Python 3.8."""

import ctypes
import json
import os
import platform
import queue
import sys
import sysconfig
import threading

FOLDER = sys.argv[1]
ARGUMENTS = sys.argv[2:]
_FROZEN = b'{"frozen": true}\n'

_messages = os.open(os.path.join(FOLDER, "messages"), os.O_WRONLY)
_orders = os.open(os.path.join(FOLDER, "orders"), os.O_RDONLY | os.O_NONBLOCK)
_arrivals = queue.SimpleQueue()
_never = threading.Lock()
_never.acquire()


def announce(**facts):
    os.write(_messages, json.dumps(facts).encode() + b"\n")


def poll_order():
    """Returns the test's order, or an empty string if it has sent none."""
    try:
        return os.read(_orders, 4096).decode().strip()
    except BlockingIOError:
        return ""


def park(*_):
    """Blocks for ever. Both calls are C and share a line, so the stack is final once it arrives."""
    _arrivals.put(None) or _never.acquire()


def start_parked(name, function, *arguments):
    """Starts a thread that calls `park`, and waits until it has."""
    threading.Thread(target=function, args=arguments, name=name, daemon=True).start()
    _arrivals.get()


def freeze():
    """Parks this thread too. A last one, "holder", then records every stack in oracle.json,
    announces that, and stays in C's pause() with the GIL."""
    threading.Thread(target=_hold, name="holder", daemon=True).start()
    park()


def _hold():
    _arrivals.get()
    sys.setswitchinterval(1e3)  # so that no waiting thread asks for the GIL
    libc = ctypes.PyDLL(None)  # whose calls keep the GIL
    libc.pause(_write_oracle(), libc.write(_messages, _FROZEN, len(_FROZEN)))


def _stack(frame):
    while frame:
        code = frame.f_code
        yield getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno
        frame = frame.f_back


def _gil_states(thread):
    if not getattr(sys, "_is_gil_enabled", lambda: True)():
        return ["disabled"]
    return ["holds"] if thread is threading.current_thread() else ["released", "waits"]


def _write_oracle():
    frames = sys._current_frames()
    frames[threading.get_ident()] = sys._getframe(1)
    oracle = {
        "python": {
            "version": platform.python_version(),
            "free_threaded": bool(sysconfig.get_config_var("Py_GIL_DISABLED")),
        },
        "checked_by": "base-frame" if sys.version_info >= (3, 15) else "chain-end",
        "threads": [
            {
                "tid": thread.native_id,
                "name": thread.name,
                "gil": _gil_states(thread),
                "frames": list(_stack(frames[thread.ident])),
            }
            for thread in threading.enumerate()
        ],
    }
    with open(os.path.join(FOLDER, "oracle.json"), "w") as file:
        json.dump(oracle, file)
