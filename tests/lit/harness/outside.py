"""What the tests of installing share: an ordinary user, far from the checkout."""

import os
import pwd
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import matrix
from harness.process import spawn

_IS_OUTSIDE = "PYUNWIND_TEST_OUTSIDE"


def attempt(*argv, **options):
    """Returns a program's status, and all that it printed."""
    print("$", shlex.join(map(str, argv)), flush=True)
    process = spawn(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    output = process.communicate()[0]
    print(output[-2000:], end="", flush=True)
    return process.returncode, output


def run(*argv, **options):
    status, output = attempt(*argv, **options)
    assert status == 0, f"{argv[0]} ended with status {status}"
    return output


def go_outside(test):
    """Runs the rest of a test in a temporary folder, where `clone` holds the last commit.

    Root becomes `nobody`, who may not be able to read the checkout. So a copy of the test runs.
    """
    if _IS_OUTSIDE in os.environ:
        assert os.geteuid() != 0
        return
    with tempfile.TemporaryDirectory(prefix="pyunwind-", dir="/tmp") as name:
        home = Path(name)
        run("git", "clone", "--quiet", "--depth=1", matrix.CHECKOUT.as_uri(), home / "clone")
        for part in ("tests/lit/harness", "tests/lit/targets", "tools"):
            shutil.copytree(matrix.CHECKOUT / part, home / "suite" / part)
        shutil.copy(test, home / "suite/test.py")
        user = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            run("chown", "-R", f"{nobody.pw_uid}:{nobody.pw_gid}", home)
        programs = [os.path.dirname(matrix.find_debugger("lldb")), "/usr/bin", "/bin"]
        environment = {
            **dict.fromkeys((_IS_OUTSIDE, "HOME", "TMPDIR", "XDG_CACHE_HOME"), name),
            "PATH": os.pathsep.join(programs),
            "PYTHONPATH": str(home / "suite/tests/lit"),
            "PYTHONDONTWRITEBYTECODE": "",
        }
        argv = [matrix.SYSTEM_PYTHONS["system"], "suite/test.py"]
        sys.exit(spawn(argv, environment=environment, cwd=home, **user).wait())
