"""The debugger's own selected frame."""

import re


def native_number(session):
    shown = session.run("frame" if session.kind == "gdb" else "frame info")
    return int(re.search(r"#(\d+)", shown)[1])


def select_native(session, number):
    session.run(f"{'frame' if session.kind == 'gdb' else 'frame select'} {number}")
