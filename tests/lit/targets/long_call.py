"""Three threads keep one stack: two wait, and one computes in a single call into C."""

import colorsys
import hashlib
import threading

from handshake import announce, park, start_parked


def derive_key():
    started.set()
    hashlib.pbkdf2_hmac("sha256", b"word", b"salt", 2**31 - 1)


def convert():
    while True:
        colorsys.rgb_to_hls(0.1, 0.2, 0.3)


started = threading.Event()
start_parked("first", park)
start_parked("second", park)
threading.Thread(target=derive_key, daemon=True).start()
started.wait()
announce()
convert()
