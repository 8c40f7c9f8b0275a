# A garbage collection shows as <GC>, in the thread that runs it alone.
# PYTHONS: oldest 3.14t newest
from harness import matrix
from harness.profiles import sample, samples_in
from harness.session import Session
from harness.target import Target

with Session() as session:
    with Target("collector.py") as target:
        session.attach(target)
        for policy in ("--nonblocking", "--blocking"):
            _, rows = sample(session, f"20 --rate 200 {policy}")
            assert samples_in(rows, "<GC>") > 5, rows
            for thread, frames, _ in rows:
                if "<GC>" in frames:
                    assert thread == "MainThread" and frames[-1] == "<GC>", frames
                    assert frames[-2].startswith("collect ("), frames
        assert "<GC>" in session.run("py-sample 20")
        session.detach()

    if matrix.this_python() in matrix.GROUPS["newest"]:
        with Target("collector.py", "finalizer") as target:
            session.attach(target)
            for _, frames, _ in sample(session, "20 --thread MainThread")[1]:
                functions = [frame.split(" (")[0] for frame in frames]
                assert functions[:4] == ["<module>", "collect", "<GC>", "Cycle.__del__"], frames
            session.detach()
