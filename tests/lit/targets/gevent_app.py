"""A WSGI application for gunicorn's gevent worker, whose request for /hang waits for ever."""

import ctypes
import json
import os

import gevent
import gevent.event

PR_SET_PTRACER, ANYONE = 0x59616D61, -1
ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_ulong(ANYONE))


def frames(frame):
    while frame:
        yield frame.f_code.co_qualname, frame.f_lineno
        frame = frame.f_back


def report(stuck):
    """Runs only once the request has parked."""
    facts = {"pid": os.getpid(), "id": hex(id(stuck)), "frames": list(frames(stuck.gr_frame))}
    with open("report", "w") as file:
        json.dump(facts, file)
    os.rename("report", "stuck.json")


def hang(path):
    gevent.spawn(report, gevent.getcurrent())
    gevent.event.Event().wait()


def application(environ, start_response):
    if environ["PATH_INFO"].startswith("/hang"):
        hang(environ["PATH_INFO"])
    start_response("200 OK", [])
    return [b"ok"]
