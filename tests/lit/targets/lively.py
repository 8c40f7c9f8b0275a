"""Three running threads. An order, "ACTION main|worker ROUNDS", has one of them compute for that
many rounds and then act."""

import ctypes
import os
import queue
import signal
import subprocess
import sys
import threading
import time

from handshake import ARGUMENTS, FOLDER, announce, poll_order

jobs = queue.SimpleQueue()
habits = []  # actions that are repeated until the order "report"
done = []
deliveries, wakeup = os.pipe2(os.O_NONBLOCK)


def send_signal():
    done.append(None)
    signal.raise_signal(signal.SIGUSR1)


def start_thread():
    thread = threading.Thread(target=done.append, args=(None,))
    thread.start()
    thread.join()


def fork():
    child = os.fork()
    if not child:
        os._exit(7)
    assert os.waitpid(child, os.WUNTRACED)[1] == 7 << 8
    done.append(None)


def spawn():
    subprocess.run(["true"], check=True)
    done.append(None)


def report():
    habits.clear()
    os.write(wakeup, b"\0")
    announce(done=len(done), signals=list(os.read(deliveries, 1 << 16)[:-1]))
    done.clear()


def rest():
    habits.clear()
    announce(resting=True)


def crash():
    ctypes.string_at(8)


ACTIONS = {
    "answer": lambda: announce(alive=True),
    "breakpoint": os.getppid,
    "crash": crash,
    "exec": lambda: os.execv(sys.executable, [sys.executable, __file__, FOLDER]),
    "exit": lambda: os._exit(0),
    "fork": fork,
    "report": report,
    "rest": rest,
    "signal": send_signal,
    "spawn": spawn,
    "thread": start_thread,
}


def act(name, rounds):
    sum(range(rounds))
    if name.startswith("keep-"):
        habits.append((threading.current_thread(), ACTIONS[name[len("keep-") :]]))
    else:
        ACTIONS[name]()


def live():
    sum(range(2000))
    for thread, action in list(habits):
        if thread is threading.current_thread():
            action()
    time.sleep(0.0002)


def work():
    while True:
        live()
        while not jobs.empty():
            act(*jobs.get())


def idle():
    while True:
        live()


if "block-sigint" in ARGUMENTS:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
# Python merges calls of a handler, but writes a byte to this descriptor for each delivery.
signal.set_wakeup_fd(wakeup)
for number in (signal.SIGUSR1, signal.SIGINT):
    signal.signal(number, lambda *_: None)
threading.excepthook = lambda _: os._exit(1)
for function in (work, idle):
    threading.Thread(target=function, name=function.__name__, daemon=True).start()
announce(pid=os.getpid())
while True:
    live()
    for order in poll_order().splitlines():
        name, place, rounds = order.split()
        if place == "main":
            act(name, int(rounds))
        else:
            jobs.put((name, int(rounds)))
