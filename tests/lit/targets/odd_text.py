"""Frames whose source files and names are awkward."""

import os

from handshake import FOLDER, freeze, park, start_parked

BODY = b"\ndef function():\n    callee()  # "


def caller(callee, file, name, content=None):
    """A function that calls `callee` on line 3 of `file`."""
    path = os.path.join(FOLDER, file)
    if content is not None:
        with open(path, "wb") as stream:
            stream.write(content)
    scope = {"callee": callee}
    exec(compile("\ndef function():\n    callee()", path, "exec"), scope)
    function = scope["function"]
    names = [field for field in ("co_name", "co_qualname") if hasattr(function.__code__, field)]
    function.__code__ = function.__code__.replace(**dict.fromkeys(names, name))
    return function


function = caller(park, "missing.py", "missing")
function = caller(function, "short.py", "short", b"one line\n")
function = caller(function, "latin.py", "latin", b"# coding: latin-1" + BODY + b"caf\xe9")
function = caller(function, "sjis.py", "sjis", b"# coding: shift_jis" + BODY + b"\x93\xfa")
function = caller(function, "bad.py", "bad", BODY + b"\xff")
function = caller(function, "cookie.py", "cookie", b"# coding: nonesuch" + BODY)
function = caller(function, "raw\udcff.py", "raw\udc80", BODY + b"\x1b[2J")
function = caller(function, "new\nline.py", "esc\x1b[31m\0;\u202e")
function = caller(function, "wide.py", "gr\xfc\xdf\u65e5\U0001f40d")
start_parked("odd\x07\udcfe\xe9", function)
freeze()
