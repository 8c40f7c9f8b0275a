"""Usage: web_client.py FOLDER PORT. Keeps four requests open to web_service.py, and never more."""

import socket
from collections import deque

import handshake


def ask():
    connection = socket.create_connection(("127.0.0.1", int(handshake.ARGUMENTS[0])))
    connection.sendall(b"GET /orders/100 HTTP/1.0\r\n\r\n")
    connection.shutdown(socket.SHUT_WR)  # or the server waits for more before it closes
    return connection


def read_reply(connection):
    with connection, connection.makefile("rb") as reply:
        assert reply.read().split()[1] == b"200"


read_reply(ask())
waiting = deque(ask() for _ in range(4))
handshake.announce()
while True:
    read_reply(waiting.popleft())
    waiting.append(ask())
