# In its own PID and mount namespaces, or as a forked child, a target's threads get the debugger's
# ids in both commands.
# PYTHONS: 3.8 newest
# REQUIRES: namespaces
import os
import re
import signal
from pathlib import Path
from types import SimpleNamespace

from harness.environments import UNSHARE, only_child
from harness.process import wait_until
from harness.profiles import find_summary, read_folded, wait_for_ticks
from harness.session import Session
from harness.target import Target


def outer_ids(pid):
    rows = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status")]
    ids = [re.search("NSpid:(.*)", row)[1].split() for row in rows]
    return {int(each[-1]): int(each[0]) for each in ids}


def check(session, target, pid):
    outer = outer_ids(pid)
    expected = {function: outer[tid] for function, tid in target.facts.items()}
    session.attach(SimpleNamespace(pid=pid))
    threads = session.json("py-stack all --json")["threads"]
    assert len(threads) == 2, threads
    for thread in threads:
        [function] = {frame["function"] for frame in thread["frames"]} & set(expected)
        assert thread["tid"] == expected[function], (thread, expected)
        session.select_thread(thread["thread"])
        assert session.json("py-stack --json")["threads"] == [thread]

    session.break_at("getppid")
    target.send("start a thread")
    session.send("py-sample --until-stop --json -o ids.folded")
    target.receive()
    wait_for_ticks(session.process.pid)
    target.send("end it")
    wait_until(lambda: len(os.listdir(f"/proc/{pid}/task")) == 2)
    target.send("stop")
    summary = find_summary(session.reply().output)
    # 3.8 loads a library as a thread exits, which must not end the run.
    assert summary["ended_by"] == "breakpoint" and "getppid" in summary["detail"], summary
    labels = {}
    for label, frames, _ in read_folded("ids.folded"):
        function = frames[0].split()[0].replace("<module>", "main")
        labels.setdefault(function, set()).add(label)
    [passing] = labels.pop("passing")
    assert labels == {function: {f"tid:{tid}"} for function, tid in expected.items()}, labels
    assert int(passing[4:]) > max(target.facts.values()) + 1 or pid in outer, passing
    session.delete_breakpoints()
    session.detach()


with Session() as session:
    for arguments, wrapper in (([], UNSHARE), (["fork"], [])):
        with Target("nested.py", *arguments, wrapper=wrapper) as target:
            child = only_child(target.pid)
            try:
                check(session, target, child)
            except BaseException:
                os.kill(child, signal.SIGKILL)
                raise
