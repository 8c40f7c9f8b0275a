"""Calls one function without pause. An order has it call that, run new code, and answer."""

import signal

from handshake import announce, poll_order


def visit():
    return 1


signal.signal(signal.SIGINT, signal.SIG_IGN)  # GDB passes on a second Ctrl-C
announce()
while True:
    visit()
    if poll_order():
        exec("visit()")
        announce(alive=True)
