"""Parked threads whose names are awkward to type."""

from handshake import freeze, park, start_parked

for name in ("request handler", 'it\'s "mine"', "7", "größe", "esc\x1b[41m\nquit", "run`1`"):
    start_parked(name, park)
freeze()
