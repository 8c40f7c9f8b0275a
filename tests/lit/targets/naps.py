"""Usage: naps.py FOLDER loops|generators THREADS nap|load MILLISECONDS.

Each thread works for that long, a quarter in `light` and the rest in `heavy`, and then naps or
loads a library. The file `clock` holds doubles: a time that its reader sets, and then each thread's
seconds in those two functions since that time.
"""

import _ctypes
import ctypes
import mmap
import os
import threading
import time
import timeit

import handshake


def loops(count):
    total = 0
    for _ in range(count):
        for number in range(20):
            total += number


def numbers():
    for number in range(4):
        yield number + 1


def generators(count):
    for _ in range(count):
        sum(number * 2 for number in numbers())


def light(count):
    WORK(count)


def heavy(count):
    WORK(3 * count)


def nap():
    time.sleep(0.0002)


def load():
    _ctypes.dlclose(ctypes.CDLL("libresolv.so.2")._handle)


def run(since, clock, count):
    while True:
        start = time.monotonic()
        light(count)
        middle = time.monotonic()
        heavy(count)
        end = time.monotonic()
        if 0 < since[0] < start:
            clock[0] += middle - start
            clock[1] += end - middle
        PAUSE()


def main(threads, seconds):
    with open(os.path.join(handshake.FOLDER, "clock"), "w+b") as file:
        file.truncate(8 + 16 * threads)
        clocks = memoryview(mmap.mmap(file.fileno(), 0)).cast("d")
    seconds_a_count = min(timeit.repeat(lambda: WORK(200), number=1, repeat=100)) / 200
    count = round(seconds / 4 / seconds_a_count)
    for index in range(1, threads):
        arguments = clocks, clocks[1 + 2 * index :], count
        threading.Thread(target=run, args=arguments, daemon=True).start()
    handshake.announce()
    run(clocks, clocks[1:], count)


WORK, PAUSE = globals()[handshake.ARGUMENTS[0]], globals()[handshake.ARGUMENTS[2]]
main(int(handshake.ARGUMENTS[1]), float(handshake.ARGUMENTS[3]) / 1000)
