"""Lets gevent patch `threading`, which a real thread has used before, and then spins."""

import threading

import handshake
from gevent import monkey

threading.current_thread().name = "front"
handshake.start_parked("earlier", handshake.park)
monkey.patch_all()
handshake.announce()
while True:
    pass
