# A breakpoint follows its code through a reload and into a copy, or says that it may not.
# PYTHONS: 3.8 newest 3.14t
from pathlib import Path

from harness import matrix
from harness.breakpoints import hit_of, prepare
from harness.session import Session

Path("original.py").write_text("""\
import types
def plain(label):
    return label
@types.coroutine
def replaced(label):
    yield label
""")
Path("program.py").write_text("""\
import importlib, types, original
original.plain("first")
next(original.replaced("decorated"))
importlib.reload(original)
original.plain("reloaded")
types.FunctionType(original.plain.__code__.replace(co_stacksize=9), {})("copied")
""")


def labels_at(place):
    session.run(f"py-break {place}")
    labels, outputs = [], [session.run(session.dialect.start)]
    while "exited" not in outputs[-1]:
        if hit_of(outputs[-1]):
            labels.append(session.run("py-show label").strip("'\n"))
        outputs.append(session.resume())
    session.run("py-break --delete all")
    return labels, "".join(outputs)


with Session() as session:
    prepare(session, "-S", "program.py")
    for place, expected in {
        "original.py:3": ["first", "reloaded", "copied"],
        "replaced": ["decorated"],
    }.items():
        labels, output = labels_at(place)
        if matrix.this_python() == "3.14t":  # where it depends on how the registers are shared
            assert "code.replace(), is not noticed" in output, output
            assert labels in (expected, expected[:-1]), labels
        else:
            assert ("further copies" in output) == (matrix.this_python() != "3.8"), output
            assert labels == expected, labels
