# A crash in a thread that runs no Python comes first, and points to --native.
# REQUIRES: kernel-cores
import re

from harness.extensions import unwinding_session
from harness.target import Target


def check(session):
    number = session.json("py-stack all --json")["signal"]["thread"]
    for options in ("all", "", "all --native"):
        text = session.run(f"py-stack {options}")
        first = re.search(r"(?m)^Thread (\d+) (?!received).*\n(.*)", text)
        assert int(first[1]) == number and text.count(f"Thread {number} (LWP") == 1, text
        assert first[2].startswith("#0") if "native" in options else "--native" in first[2], text
        assert ("MainThread" in text) == ("all" in options), text
        assert text.count("--native") == ("native" not in options), text


with Target("foreign_crash.py") as target, unwinding_session() as session:
    session.attach(target)
    target.send("crash")
    session.resume()
    check(session)

with Target("foreign_crash.py") as target, unwinding_session() as session:
    session.open_core(target.dump_core("crash"), target.executable)
    check(session)
