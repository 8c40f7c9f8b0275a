# Far up a stack with a native frame for each Python frame, which is unwound a part at a time.
# PYTHONS: oldest
from harness.extensions import unwinding_session
from harness.frames import native_number, select_native
from harness.target import Target

with Target("sizes.py", "threads", 1, 300) as target, unwinding_session() as session:
    session.attach(target)
    session.select_thread(2)
    [thread] = session.json("py-stack --native --json")["threads"]
    runners = [frame["frame"] for frame in thread["frames"] if frame["kind"] == "python"]
    assert len(set(runners)) == 300
    for number in range(0, 150, 7):
        assert session.json(f"py-frame {number} --json")["native_problem"] is None
        assert native_number(session) == runners[number]
    select_native(session, runners[298] + 1)
    assert session.json("py-frame --json")["index"] == 299
