"""Rank 2 never reaches the barrier. The arguments are a FIFO and the test's pid."""

import ctypes
import os
import signal
import sys

from mpi4py import MPI

PR_SET_PDEATHSIG, PR_SET_PTRACER = 1, 0x59616D61
prctl = ctypes.CDLL(None).prctl
prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
prctl(PR_SET_PTRACER, ctypes.c_ulong(int(sys.argv[2])))
world = MPI.COMM_WORLD
fifo, message = os.open(sys.argv[1], os.O_WRONLY), f"{world.rank} {os.getpid()}\n".encode()


def load_batch():
    os.write(fifo, message) and signal.pause()


def exchange():
    os.write(fifo, message) and world.Barrier()


def descend(depth):
    """Makes a document longer than the pieces in which mpirun forwards it."""
    if depth:
        descend(depth - 1)
    elif world.rank == 2:
        load_batch()
    else:
        exchange()


descend(300)
