"""Usage: named_files.py FOLDER FILE...: has a frame that claims to be on line 1 of each file."""

from handshake import ARGUMENTS, freeze

call = freeze
for name in ARGUMENTS:
    call = eval(compile("lambda: inner()", name, "eval"), {"inner": call})
call()
