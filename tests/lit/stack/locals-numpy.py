# NumPy's and pandas' values show as those libraries describe them, live and from a core.
# PYTHONS: numpy
# REQUIRES: kernel-cores
import json

from harness.session import Session
from harness.target import Target


def check(session, expected):
    [thread] = session.json("py-stack values --locals --json")["threads"]
    shown = thread["frames"][1]["locals"]
    assert list(shown) == list(expected) and len(shown) > 100
    wrong = [(text, expected[name]) for name, text in shown.items() if text != expected[name]]
    assert not wrong, ascii(wrong)


with Target("arrays.py") as target, Session() as session:
    expected = json.loads((target.folder / "arrays.json").read_text())
    session.attach(target)
    check(session, expected)
    session.detach()
    core = target.dump_core()
    session.open_core(core, target.executable)
    check(session, expected)
core.unlink()
