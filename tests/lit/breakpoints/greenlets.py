# Breakpoints that share registers say that a greenlet can pass them, once it is loaded.
# PYTHONS: greenlet-3.12
import shutil

from harness.breakpoints import prepare
from harness.session import Session
from harness.target import TARGETS

SOURCE = (TARGETS / "switching.py").read_text().splitlines()

shutil.copy(TARGETS / "switching.py", ".")
with Session() as session:
    prepare(session, TARGETS / "run_module.py", "switching", 1)
    for number, text in enumerate(SOURCE, 1):
        if text.endswith("# loop"):
            session.run(f"py-break switching.py:{number}")
    output = session.run(session.dialect.start)
    assert output.count("a greenlet that is switched back in can pass it") == 3, output
