"""A WSGI application for gunicorn, whose request for /hang never ends."""

import ctypes
import os
import signal

PR_SET_PTRACER, ANYONE = 0x59616D61, -1
ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_ulong(ANYONE))
os.mkdir(f"worker-{os.getpid()}")


def hang():
    os.mkdir(f"hung-{os.getpid()}") or signal.pause()


def application(environ, start_response):
    if environ["PATH_INFO"] == "/hang":
        hang()
    start_response("200 OK", [])
    return [b"ok"]
