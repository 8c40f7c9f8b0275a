# Waiting threads are set apart, a thread in one long C call is not, and files keep them all.
# PYTHONS: oldest newest
import re

from harness.session import Session
from harness.target import Target

with Target("long_call.py") as target, Session() as session:
    session.attach(target)
    for ticks, policy in ((400, ""), (30, "--blocking --rate 50")):
        text = session.run(f"py-sample {ticks} {policy} -o run.tach")
        table, _, notes = text.partition("\n\n")
        assert "derive_key" in table and "park" not in table, text
        assert re.search(r"rgb_to_hls .*\n +from convert .*long_call.py:17", table), text
        assert "2 threads waited in park" in notes, text
        assert "park" in session.run("py-profile --idle").partition("\n\n")[0]

    saved = session.run("py-profile run.tach")
    assert "stayed at one line in park" in saved and "waited" not in saved, saved
    assert "park" in session.run("py-profile run.tach --idle").partition("\n\n")[0]
