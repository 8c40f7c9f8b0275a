"""Greenlets in every state. Its first message has greenlet's own view of those that are parked.

Arguments: how many equal workers; optionally, a release for greenlet to claim.
"""

import gc
import os
import sys
import threading

import greenlet as library
from greenlet import getcurrent, greenlet
from handshake import ARGUMENTS, announce, park, start_parked

kept = []
threads = {}  # by each greenlet's id


class Named(greenlet):
    pass


class Slotted(Named):
    __slots__ = ("extra",)


class Builder:
    def __init__(self):
        leave()


def leave(*_):
    getcurrent().parent.switch()


def start(function, *arguments, kind=greenlet):
    started = kind(function)
    kept.append(started)
    threads[id(started)] = threads[id(getcurrent())] = threading.get_native_id()
    started.switch(*arguments)
    return started


def worker():
    leave()


def request(path):
    attempts = [1, 2]
    leave(path, attempts)


def rows():
    yield leave()


def through_c():
    list(map(list, [rows()]))


def builds():
    Builder()


def deep(depth):
    return deep(depth - 1) if depth else leave()


def handles():
    try:
        raise KeyError
    except KeyError:
        leave()


def side():
    start(worker)
    start(park)  # which runs, while this thread's main greenlet is parked


def ends():
    ended.append(start(worker))


def frames(frame):
    while frame:
        yield getattr(frame.f_code, "co_qualname", frame.f_code.co_name), frame.f_lineno
        frame = frame.f_back


for _ in range(int(ARGUMENTS[0])):
    start(worker)
start(request, "/orders", kind=Named).name = "request"
start(through_c, kind=Slotted)
start(builds)
start(deep, 400)  # over several chunks
start(handles)
frameless = start(getcurrent().switch)
start(int)
unstarted = greenlet(worker)
greenlet(worker).switch()  # and is freed

ended = []
thread = threading.Thread(target=ends)
thread.start()
while os.path.exists(f"/proc/self/task/{thread.native_id}"):
    os.sched_yield()
start_parked("side", side)

parked = {
    hex(id(each)): {"tid": threads[id(each)], "frames": list(frames(each.gr_frame))}
    for each in gc.get_objects()
    if isinstance(each, greenlet)
    and threads.get(id(each)) != thread.native_id
    and (each.gr_frame or each is frameless)
}
gc.freeze()  # as a prefork server does
if ARGUMENTS[1:]:
    library.__version__ = ARGUMENTS[1]
sys.setswitchinterval(1e3)
announce(parked=parked) or park()
