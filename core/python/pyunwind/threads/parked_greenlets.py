"""What can be told of parked greenlets without a search of the heap."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyunwind.model import Snapshot

if TYPE_CHECKING:
    from pyunwind.binding.inspector import Inspector

# By the value of `greenlets` in JSON.
GREENLET_NOTES = {
    "parked": "there are parked greenlets, which --tasks shows",
    "loaded": "there may be parked greenlets, which --tasks shows",
}


def sign_of_greenlets(inspector: Inspector, snapshot: Snapshot) -> str | None:
    """While a thread runs another greenlet, its main one is parked."""
    if any(state.checked_by == "greenlet" for state in snapshot.threads):
        return "parked"
    return "loaded" if inspector.has_module("greenlet._greenlet") else None
