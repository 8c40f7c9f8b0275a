"""One thread sleeps in a call that seldom waits, and the main one works in one that often does."""

import os
import socket
import struct
import threading

from handshake import announce

server = socket.create_server(("127.0.0.1", 0))


def linger():
    """close() waits until the peer has read everything, which it never does."""
    client = socket.create_connection(server.getsockname())
    client.setblocking(False)
    try:
        while True:
            client.send(bytes(1 << 16))
    except BlockingIOError:
        client.setblocking(True)
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 600))
    os.close(client.detach())


def copy():
    """Nearly all of its time is work inside read()."""
    zeros, buffer = open("/dev/zero", "rb", 0), bytearray(1 << 20)  # noqa: SIM115
    while True:
        zeros.readinto(buffer)


def keep_lingering():
    while True:  # a stop ends the wait
        linger()


threading.Thread(target=keep_lingering, name="closer", daemon=True).start()
announce()
copy()
