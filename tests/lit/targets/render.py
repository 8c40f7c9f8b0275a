"""Waits in a Python callback under C, and on any order crashes in C. Needs build_crasher()."""

import time

import crasher
import handshake


def paint(row):
    crasher.draw(row)


def on_row(row):
    handshake.announce()
    while not handshake.poll_order():
        time.sleep(0.01)
    paint(row)


def render():
    crasher.each_row(on_row)


crasher.start_watchdog()
render()
