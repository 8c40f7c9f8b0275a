# Profiles have C frames between the Python frames, on each way of anchoring them.
# PYTHONS: oldest 3.10 3.11 newest
from harness.extensions import crashing_target, unwinding_session
from harness.profiles import read_folded

with crashing_target() as target, unwinding_session() as session:
    session.attach(target)
    assert "--nonblocking" in session.fail("py-sample --native --nonblocking")
    assert "Add --native" in session.fail("py-sample --plumbing")
    summary = session.json("py-sample 4 --native --json -o native.folded")
    assert (summary["stops"], summary["samples"]) == (4, 4), summary
    for _, stack, _ in read_folded("native.folded"):
        ours = [f.split(" (")[0] for f in stack if "render.py" in f or "crasher.so" in f]
        assert ours == ["<module>", "render", "crasher_each_row", "on_row"], stack
