# ruff: noqa: F821 (lit defines config and lit_config)
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

here = Path(__file__).resolve().parent
sys.dont_write_bytecode = True
sys.path.insert(0, str(here))

from harness.lit_format import MatrixFormat  # noqa: E402

build = Path(lit_config.params.get("build", here.parents[1] / "build")).resolve()
if not (build / "share/pyunwind").is_dir():
    lit_config.fatal(f"There is no build in {build}. Run tools/test, or pass --param build=DIR.")

config.name = "pyunwind"
config.suffixes = [".test", ".py"]
config.excludes = ["harness", "targets", "lit.cfg.py", "__pycache__"]
config.test_source_root = str(here)
config.test_exec_root = str(build / "tests/lit")
config.test_format = MatrixFormat(
    required=lit_config.params.get("require_matrix") == "1",
    is_small=lit_config.params.get("small_matrix") == "1",
    alternates=lit_config.params.get("alternate") == "1",
)

llvm_tools = lit_config.params.get("llvm_tools", "/usr/lib/llvm-19/bin")
os.environ["PATH"] = os.pathsep.join([llvm_tools, os.environ["PATH"]])
passed_on = ("PATH", "HOME", "XDG_CACHE_HOME", "PYUNWIND_TEST_SCALE")
config.environment.update(
    {name: os.environ[name] for name in passed_on if name in os.environ},
    LANG="C.UTF-8",
    LC_ALL="C.UTF-8",
    PYTHONDONTWRITEBYTECODE="1",
    PYTHONPATH=str(here),
    PYUNWIND_TEST_PREFIX=str(build),
)

# A test can collect a kernel core only if it lands in the process's own folder.
pattern = Path("/proc/sys/kernel/core_pattern")
is_local = pattern.exists() and not set(pattern.read_text()) & set("|@/")
if is_local and resource.getrlimit(resource.RLIMIT_CORE)[1] != 0:
    config.available_features.add("kernel-cores")

unshare = ["unshare", "--user", "--map-root-user", "--pid", "--mount-proc", "--fork", "true"]
if shutil.which("unshare") and subprocess.run(unshare, capture_output=True).returncode == 0:
    config.available_features.add("namespaces")
if len(os.sched_getaffinity(0)) > 1:
    config.available_features.add("two-processors")
