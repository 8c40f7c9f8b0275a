# A debugger finds the page's files, and the page holds every sample. tests/browser opens pages.
import json
import re
from pathlib import Path

from harness.session import Session
from harness.target import Target

with Target("busy.py") as target, Session() as session:
    session.attach(target)
    summary = session.json("py-sample 20 --json -o busy.html")

page = Path("busy.html").read_text(encoding="utf-8")
[data] = json.loads(re.search('type="application/json">(.*?)</script>', page)[1])
assert [name for name, _, _ in data["threads"]] == ["MainThread", "idler"], data
assert sum(sum(samples) for _, _, samples in data["threads"]) == summary["samples"], data
assert "park" in [function for function, *_ in data["locations"]], data
