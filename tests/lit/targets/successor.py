"""Waits for an order, then becomes busy.py in the interpreter that its argument names."""

import os

from handshake import ARGUMENTS, FOLDER, announce, poll_order

announce()
while not poll_order():
    pass
os.execv(ARGUMENTS[0], [ARGUMENTS[0], os.path.join(os.path.dirname(__file__), "busy.py"), FOLDER])
