# Expressions on NumPy's arrays give what NumPy itself gives, live and from a core.
# PYTHONS: numpy
# REQUIRES: kernel-cores
import json

from harness.session import Session
from harness.target import Target

REFUSED = {
    "grid[3]": "Axis 0 of this array has 3 items",
    "grid[0, -5]": "Axis 1 of this array has 4 items",
    "grid[0, 0, 0]": "has 2 dimensions",
    "grid[True]": "advanced indexing",
    "grid[[0, 1]]": "advanced indexing",
    "len(point)": "no len()",
    "grid == 1": "comparison of arrays",
    "1 in grid[0]": "__contains__",
    "not grid": "__bool__",
    "grid[0, 1] + 1": "numpy.int16.__add__",
    "grid[0, 1] == [1]": "Compare it with a number",
    "days[0] > 1": "numpy.datetime64",
    "masked[0]": "MaskedArray.__getitem__",
    "records[0]": "not read",
}


def check(session, answers):
    for expression, truth in answers.items():
        shown = session.json(f"py-show --thread expressions --frame 1 --json {expression}")
        assert shown["value"] == truth, (expression, shown, truth)


with Target("arrays.py") as target, Session() as session:
    answers = json.loads((target.folder / "answers.json").read_text())
    assert len(answers) > 40
    session.attach(target)
    check(session, answers)
    for expression, reason in REFUSED.items():
        error = session.fail(f"py-show --thread expressions --frame 1 {expression}")
        assert reason in error, (expression, error)
    whole = session.run("py-show --thread expressions --frame 1 --full many[::-1]")
    assert str(list(range(1000))[::-1]) in whole
    session.detach()
    core = target.dump_core()
    session.open_core(core, target.executable)
    check(session, answers)
core.unlink()
