# Profiles that release 0.1 saved open with the counts that it found in them.
# DEBUGGERS: gdb
from harness import matrix
from harness.launcher import Launcher
from harness.profiles import read_folded

launcher = Launcher()
folder = matrix.CHECKOUT / "tests/released/0.1/profiles"
saved = [*folder.glob("*.tach"), *folder.glob("*.folded")]
assert len(saved) == 6, saved
for path in saved:
    launcher.run("profile", path, "-o", "again.folded")
    # Beside a binary file lies the release's own export of it.
    expected = path if path.suffix == ".folded" else f"{path}.counts"
    assert sorted(read_folded("again.folded")) == sorted(read_folded(expected)), path
