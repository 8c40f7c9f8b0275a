"""On any order, overflows the C stack. Needs overflow.c."""

import resource
import time

import handshake
import overflow


def dive():
    overflow.run(0)


resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, resource.getrlimit(resource.RLIMIT_STACK)[1]))
handshake.announce()
while not handshake.poll_order():
    time.sleep(0.01)
dive()
