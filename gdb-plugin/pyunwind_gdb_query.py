"""Questions that GDB answers only as text."""

import gdb


def ask(command: str) -> str:
    """What a command prints, or nothing if this target cannot answer it."""
    try:
        return str(gdb.execute(command, to_string=True))
    except (gdb.error, UnicodeError):
        return ""
