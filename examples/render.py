"""Crashes in C, under a Python callback under C. Build crasher.c first, as docs/guide.md shows."""

import crasher


def paint(row: int) -> None:
    crasher.draw(row)


def on_row(row: int) -> None:
    paint(row)


def render() -> None:
    crasher.each_row(on_row)


if __name__ == "__main__":
    render()
