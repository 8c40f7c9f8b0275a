# Text folds only equal values, and the variables of a very deep stack are bounded.
from harness.session import Session
from harness.target import Target

with Target("values.py") as target, Session() as session:
    session.attach(target)
    plain = session.run("py-stack twin-1 twin-2")
    assert "the same stack" in plain and "repeats" in plain and "shared = " not in plain
    text = session.run("py-stack twin-1 twin-2 --locals")
    assert "the same stack" not in text and "repeats" not in text
    assert text.count(" shared = 1\n") == text.count(" shared = 2\n") == 6
    assert all(text.count(f" depth = {depth}\n") == 2 for depth in range(6))
    assert session.run("py-stack all --locals").replace("\n", "").isprintable()

with Target("deep_values.py") as target, Session() as session:
    session.attach(target)
    [thread] = session.json("py-stack MainThread --locals --limit 4 --json")["threads"]
    assert thread["frames"][3]["locals"] == {"depth": "1", "text": repr(f"{1:0200}")}
    text = session.run("py-stack MainThread --locals")
    assert 4 << 20 < len(text) < 10 << 20, len(text)
    assert "<variables are missing: this stack's variables are past the limit of 4 MiB>" in text
