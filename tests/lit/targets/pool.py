"""A ProcessPoolExecutor whose workers wait in `stuck`, but for one in `odd`.

On the order "more" it starts short-lived processes by fork, by exec, and by both.
"""

import concurrent.futures
import ctypes
import multiprocessing
import os
import signal
import subprocess
import sys
import time

PR_SET_PDEATHSIG, PR_SET_PTRACER, ANYONE = 1, 0x59616D61, -1
EXECED = "import pool; pool.allow(); pool.execed()"


def allow():
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    prctl(PR_SET_PTRACER, ctypes.c_ulong(ANYONE))


def stuck():
    os.mkdir(f"stuck-{os.getpid()}") or signal.pause()


def odd():
    os.mkdir(f"odd-{os.getpid()}") or signal.pause()


def spin():
    """By its own processor time, so that a loaded machine gives the launcher longer too."""
    end = time.process_time() + 0.3
    while time.process_time() < end:
        pass


def forked():
    spin()


def execed():
    spin()


def start_more():
    environment = {**os.environ, "PYTHONPATH": os.path.dirname(__file__)}
    if not os.fork():
        allow()
        forked()
        os.execve(sys.executable, [sys.executable, "-c", EXECED], environment)
    os.wait()
    subprocess.run(["sh", "-c", '"$0" -c "$1"; true', sys.executable, EXECED], env=environment)


def main():
    import handshake

    context = multiprocessing.get_context(handshake.ARGUMENTS[0])
    pool = concurrent.futures.ProcessPoolExecutor(3, context, allow)
    for function in (stuck, stuck, odd):
        pool.submit(function)
    while sum(name.startswith(("stuck-", "odd-")) for name in os.listdir()) < 3:
        time.sleep(0.01)
    handshake.announce()
    while True:
        if handshake.poll_order() == "more":
            start_more()
            handshake.announce()
        time.sleep(0.01)


if __name__ == "__main__":
    main()
