"""cpython_tests.py FOLDER MODULE...: runs modules of CPython's test package for ever.

The tests may be those of another version, so their results are ignored.
"""

import copy
import gc
import os
import random
import signal
import sys
import unittest
import warnings

import test

folder, *names = sys.argv[1:]
test.__path__.append(folder)  # after the interpreter's own, which has only the helpers
warnings.simplefilter("ignore")
sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115


def flatten(suite):
    for member in suite:
        yield from flatten(member) if isinstance(member, unittest.TestSuite) else [member]


loader = unittest.TestLoader()
cases = list(flatten(loader.loadTestsFromNames(f"test.{name}" for name in names)))
if loader.errors:
    print(*loader.errors, file=sys.__stderr__)
    sys.exit(1)
random.Random(0).shuffle(cases)  # so that a short run meets every module
gc.freeze()  # or the tests spend their time in collections
os.kill(os.getpid(), signal.SIGSTOP)
while True:
    for case in cases:
        copy.copy(case).run(unittest.TestResult())
