"""A parked thread for each argument, with that name."""

from handshake import ARGUMENTS, freeze, park, start_parked

for name in ARGUMENTS:
    start_parked(name, park)
freeze()
