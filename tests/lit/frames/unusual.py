# A garbage collection's mark, two interpreters in one thread, and source that is gone or changed.
from pathlib import Path

from harness.extensions import unwinding_session
from harness.frames import select_native
from harness.target import Target


def function(words=""):
    return session.json(f"py-frame {words} --json")["frame"]["function"]


with unwinding_session() as session:
    with Target("collector.py", "finalizer") as target:
        session.attach(target)
        [thread] = session.json("py-stack --json")["threads"]
        mark = [frame["kind"] for frame in thread["frames"]].index("gc")
        assert "marks a garbage collection" in session.fail(f"py-frame {mark}")
        assert function("__del__") == "Cycle.__del__"
        assert session.json("py-frame up --json")["index"] == mark + 1
        session.detach()

    with Target("interpreters.py") as target:
        session.attach(target)
        threads = session.json("py-stack host --native --json")["threads"]
        runners = {frame["function"]: frame["frame"] for t in threads for frame in t["frames"]}
        session.select_thread(threads[0]["thread"])
        assert (function(), function("up")) == ("guest", "<module>")
        assert "has no source file" in session.fail("py-source")
        assert "another interpreter" in session.fail("py-frame up")
        select_native(session, runners["<module>"] + 1)
        assert (function(), function("up")) == ("host", "Thread.run")
        session.detach()

    source = "from handshake import freeze\n\n\ndef wait():\n    freeze()\n\n\nwait()\n"
    script = Path("script.py").resolve()
    script.write_text(source)
    targets = Path(__file__).parents[1] / "targets"
    with Target(script, environment={"PYTHONPATH": str(targets)}) as target:
        session.attach(target)
        session.run("py-frame wait")
        script.write_text(source + "# \x1b[2J\n")
        listed = session.run("py-source")
        assert "may not be the lines" in listed and r"# \x1b[2J" in listed, listed
        script.write_text("\n\n" + source)
        assert "does not match the code" in session.fail("py-source")
        assert "the file has changed" in session.run("py-frame")
        script.unlink()
        assert "cannot be read" in session.fail("py-source")
        session.detach()
