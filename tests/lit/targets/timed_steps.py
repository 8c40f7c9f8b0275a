"""Simple lines, and a call that computes for about a second and times itself, for stepped.py."""

import time


def add(a, b):
    return a + b


def compute():
    start, total = time.perf_counter(), 0
    for number in range(20_000_000):
        total = add(total, number) & 0xFFFF
    return time.perf_counter() - start


def main():
    total = 0
    for number in range(10):
        total += number
    while True:
        seconds = compute()
    return seconds
