"""Has loops for breakpoints to share registers on, and then imports greenlet."""


def first():
    for _ in range(2):  # loop
        pass


def second():
    for _ in range(2):  # loop
        pass


def third():
    for _ in range(2):  # loop
        pass


def main():
    __import__("greenlet")
