"""Does nothing, on any Python 3."""

from handshake import announce, park

announce()
park()
