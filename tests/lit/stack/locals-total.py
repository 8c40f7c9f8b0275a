# The variables of all stacks are bounded together, and unselected threads use up none of that.
# DEBUGGERS: gdb
from harness.session import Session
from harness.target import Target

with Target("many_values.py") as target, Session() as session:
    session.attach(target)
    light, heavy = session.json("py-stack light heavy-16 --locals --json")["threads"]
    assert light["frames"][1]["locals"] == {"value": "7"}, light
    assert len(heavy["frames"][1]["locals"]) == 901
    text = session.run("py-stack all --locals")
    assert "value = 7" not in text
    assert "<variables are missing: all stacks' variables are past the limit of 64 MiB>" in text
