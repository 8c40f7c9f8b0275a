"""Calls a function written in C. Build checksum.c first, as docs/guide.md shows."""

import checksum


def label(number: int) -> str:
    check = checksum.digits(number)
    return f"{number}-{check % 10}"


if __name__ == "__main__":
    text = label(4096)
    print(text)
