"""What the launcher must show of targets/native_calls.py."""

from harness.target import TARGETS, Target, compile_c

LIBRARY = "libcalls.so"
CALLERS = ["called_back", "inlined", "shapes::draw", "enter", "<module>"]


def build_library(level="-O2"):
    return compile_c("native_calls.c", "-shared", "-fPIC", "-g", level, output=LIBRARY)


def calling_target(library):
    return Target("native_calls.py", library)


def own_frames(thread):
    """The names of the frames of the script and the library, whose lines it checks."""
    source = TARGETS / "native_calls.c"
    lines = source.read_text().splitlines()
    names = []
    for frame in thread["frames"]:
        if (frame["file"] or "").endswith("native_calls.py") or frame.get("module") == LIBRARY:
            names.append((frame["function"] or "").partition("(")[0])
        if frame.get("module") == LIBRARY and frame["function"]:
            assert frame["file"] == str(source), frame
            assert f"/* in {names[-1]} */" in lines[frame["line"] - 1], frame
    return names
