# A live run's tachyon file has its samples, also through a pipe.
import os
from collections import Counter
from pathlib import Path

from harness.profiles import read_folded, sample
from harness.session import Session
from harness.target import Target


def stacks(rows):
    counts = Counter()
    for _, frames, samples in rows:
        counts[tuple(frames)] += samples
    return counts


def read_back(session, name):
    session.run(f"py-profile {name} -o back.folded")
    return read_folded("back.folded")


with Target("busy.py") as target, Session() as session:
    session.attach(target)
    summary, rows = sample(session, "100 -o run.tach")
    assert summary["notes"] == ["run.tach: the format holds no thread names, only ids"], summary
    back = read_back(session, "run.tach")
    assert stacks(back) == stacks(rows)
    assert f"tid:{target.pid}" in {thread for thread, _, _ in back}, back

    os.mkfifo("pipe")
    with open("pipe", "rb", opener=lambda path, _: os.open(path, os.O_NONBLOCK)) as pipe:
        session.run("py-profile -o pipe --format tachyon")
        assert pipe.read() == Path("run.tach").read_bytes()

    Path("cut.tach").write_bytes(Path("run.tach").read_bytes()[:-40])
    assert "it is truncated" in session.fail("py-profile cut.tach")
