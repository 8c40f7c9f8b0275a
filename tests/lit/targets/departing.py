"""Calls one function without pause. An order has it call that, run new code, and answer."""

from handshake import announce, poll_order


def visit():
    return 1


announce()
while True:
    visit()
    if poll_order():
        exec("visit()")
        announce(alive=True)
