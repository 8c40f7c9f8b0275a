"""Three threads take turns to obey orders, the main one first. "leave" ends the one in charge."""

import ctypes
import os
import threading
import time

from handshake import announce, poll_order

turns = [threading.Event() for _ in range(3)]


def obey(turn):
    turns[turn].wait()
    announce(pid=os.getpid())
    while (order := poll_order()) != "leave":
        if order == "load":
            ctypes.CDLL("libresolv.so.2")
        elif order == "thread":
            thread = threading.Thread()
            thread.start()
            thread.join()
        elif order == "crash":
            ctypes.string_at(8)
        if order:
            announce(alive=True)
        time.sleep(0.001)
    turns[turn + 1].set()


for number, name in ((1, "second"), (2, "third")):
    threading.Thread(target=obey, args=(number,), name=name).start()
turns[0].set()
obey(0)
ctypes.CDLL(None).pthread_exit(None)
