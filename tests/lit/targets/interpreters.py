"""One thread in two interpreters, one with no Python frames, and one with no thread state."""

import _thread
import ctypes
import os
import sys
import threading

from handshake import FOLDER, announce, park

if sys.version_info >= (3, 13):
    import _interpreters as interpreters
else:
    import _xxsubinterpreters as interpreters

ARRIVED, ARRIVE = os.pipe()
NEVER, _ = os.pipe()
GUEST = f"""
import os
def guest():
    os.write({ARRIVE}, b".") and os.read({NEVER}, 1)
guest()
"""


def host(interpreter=None):
    interpreters.run_string(interpreters.create() if interpreter is None else interpreter, GUEST)


def start_host(name, *arguments):
    thread = threading.Thread(target=host, args=arguments, name=name, daemon=True)
    thread.start()
    os.read(ARRIVED, 1)
    return thread.native_id


libc = ctypes.CDLL(None)
libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.pause, None)
meeting = os.path.join(FOLDER, "meeting")
os.mkfifo(meeting)
# All of this thread is C: it opens the FIFO, which lets this one go on, and reads it for ever.
_thread.start_new_thread(list, (map(os.read, map(os.open, [meeting], [os.O_RDONLY]), [1]),))
os.open(meeting, os.O_WRONLY)
announce(host=start_host("host"), borrower=start_host("borrower", interpreters.create()))
park()
