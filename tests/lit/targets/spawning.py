"""Stays in posix_spawn, whose child shares this memory and waits for a FIFO that no one opens."""

import os

import handshake

os.mkfifo("never")
handshake.announce()
os.posix_spawn("/bin/true", ["true"], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 0, "never", 0, 0)])
