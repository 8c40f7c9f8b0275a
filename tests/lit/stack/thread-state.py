"""Each thread's exception, and which one collects garbage."""

# PYTHONS: 3.8 3.11 3.13 3.14t newest
from harness.matrix import this_python
from harness.session import Session
from harness.target import Target

HANDLED = {
    "lone": ("KeyError", "shelf"),
    "several": ("ShelfError", "(2, 'b')"),
    "bare": ("ShelfError", ""),
    "nested": ("OSError", "inner"),
    "generator": ("ValueError", "in a generator \N{SNOWMAN}\x1b[2J"),
    "around": ("KeyError", "around"),
}

with Session() as session:
    with Target("troubles.py") as target:
        session.attach(target)
        threads = {t["name"]: t for t in session.json("py-stack all --json")["threads"]}
        text = session.run("py-stack all")
        session.detach()
    for name, (kind, message) in HANDLED.items():
        assert threads[name]["exception"] == {"type": kind, "message": message, "state": "handled"}
    assert threads["done"]["exception"] is threads["MainThread"]["exception"] is None
    assert [name for name, thread in threads.items() if thread["gc"]] == ["MainThread"]
    kinds = [frame["kind"] for frame in threads["MainThread"]["frames"]]
    if this_python().startswith("3.15"):
        inner = threads["MainThread"]["frames"][kinds.index("gc") - 1]
        assert inner["function"].endswith("__del__") and " <GC>\n" in text, inner
    else:
        assert "gc" not in kinds, "its place is not known"
    assert "handles KeyError: shelf" in text and "handles ShelfError\n" in text
    assert "collects garbage" in text and "\x1b" not in text

    with Target("troubles.py", "raise") as target:
        session.attach(target)
        session.break_at("PyTraceBack_Here")
        target.send("raise")
        for _ in range(5):  # polling for the order can raise too
            session.resume()
            [thread] = session.json("py-stack MainThread --json")["threads"]
            if thread["exception"] and thread["exception"]["type"] == "ValueError":
                break
        message = "invalid literal for int() with base 10: 'seven'"
        assert thread["exception"] == {"type": "ValueError", "message": message, "state": "raised"}
        assert not thread["gc"] and not session.json("py-stack --json")["gc"]
        session.kill()
