"""Turns each test file into one lit test for every debugger and interpreter that it asks for."""

import re
import shlex
import shutil
import sys
import zlib
from pathlib import Path

import lit.formats
import lit.Test
import lit.TestRunner

from harness import matrix

TEST_SECONDS = 300 * matrix.scale()
NO_KERNEL_CORES = (
    "No kernel core can be made here. Set kernel.core_pattern to a plain file name, such as"
    " `core`, and raise the hard limit on cores (`ulimit -Hc`).\n"
)


class MatrixTest(lit.Test.Test):
    def __init__(self, suite, path, config, debugger, python):
        super().__init__(suite, (*path[:-1], f"{path[-1]}@{debugger}@{python}"), config)
        self.source = suite.getSourcePath(path)
        self.debugger = debugger
        self.python = python

    def getSourcePath(self):
        return self.source


def _asked_for(keyword, text, default):
    line = re.search(rf"^(?:# )?{keyword}:(.*)", text, re.MULTILINE)
    return matrix.expand(line[1].split() if line else default)


class MatrixFormat(lit.formats.TestFormat):
    def __init__(self, required, is_small, alternates):
        self.required = required
        self.is_small = is_small
        self.alternates = alternates

    def getTestsInDirectory(self, suite, path, lit_config, config):
        for file in sorted(Path(suite.getSourcePath(path)).iterdir()):
            if file.suffix in config.suffixes and file.name not in config.excludes:
                yield from self.getTestsForPath(suite, (*path, file.name), lit_config, config)

    def getTestsForPath(self, suite, path, lit_config, config):
        text = Path(suite.getSourcePath(path)).read_text(encoding="utf-8")
        if self.is_small and "whole" in _asked_for("MATRIX", text, []):
            return
        needs = _asked_for("NEEDS", text, [])
        pythons = _asked_for("PYTHONS", text, [matrix.default_python()])
        debuggers = _asked_for("DEBUGGERS", text, ["gdb", "lldb"])
        alternates = self.alternates and len(pythons) >= len(debuggers)
        # Files start their turns at different debuggers, so that every pair is met in some file.
        for turn, python in enumerate(pythons, zlib.crc32(path[-1].encode())):
            for debugger in [debuggers[turn % len(debuggers)]] if alternates else debuggers:
                if not self.is_small or matrix.SMALL.issuperset([python, debugger, *needs]):
                    yield MatrixTest(suite, path, config, debugger, python)

    def execute(self, test, lit_config):
        python = matrix.find_python(test.python)
        text = Path(test.source).read_text(encoding="utf-8")
        missing = matrix.find_missing(_asked_for("NEEDS", text, []))
        if not python or not matrix.find_debugger(test.debugger):
            missing = test.debugger if python else f"Python {test.python}"
        if missing:
            code = lit.Test.FAIL if self.required else lit.Test.UNSUPPORTED
            return lit.Test.Result(code, f"{missing} is not installed; run tools/test --all.\n")
        needs_cores = re.search(r"^(?:# )?REQUIRES:.*kernel-cores", text, re.MULTILINE)
        if self.required and needs_cores and "kernel-cores" not in test.config.available_features:
            return lit.Test.Result(lit.Test.FAIL, NO_KERNEL_CORES)

        folder = Path(test.getExecPath())
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        run = (
            f"env PYUNWIND_TEST_DEBUGGER={test.debugger} PYUNWIND_TEST_PYTHON={test.python} "
            f"timeout --foreground {TEST_SECONDS} {shlex.quote(sys.executable)}"
        )
        substitutions = [("%debug", f"{run} -m harness.driver"), ("%python", shlex.quote(python))]
        preamble = [f"cd {shlex.quote(str(folder))}"]
        if test.source.endswith(".py"):
            preamble.append(f'{run} "%s"')
        elif not re.search("^RUN:", text, re.MULTILINE):
            return lit.Test.Result(lit.Test.UNRESOLVED, "The test has no RUN line.\n")

        result = lit.TestRunner.executeShTest(test, lit_config, False, substitutions, preamble)
        if not result.code.isFailure:
            shutil.rmtree(folder)
        return result
