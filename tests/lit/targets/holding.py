"""Passes a list to C. Needs pointers.c."""

import pointers

pointers.hold([7, "\x1b[2J", {"key": None}])
