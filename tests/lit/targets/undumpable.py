"""A process that only a holder of CAP_SYS_PTRACE may attach to."""

import ctypes

from handshake import freeze

PR_SET_DUMPABLE = 4

ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, ctypes.c_ulong(0))
freeze()
