# Both debuggers name a program that was run through a link by its file, so profiles compare.
import os

from harness.extensions import unwinding_session
from harness.target import Target

with unwinding_session() as session:
    target = Target("named.py")
    assert os.path.islink(target.executable)
    session.launch(target, until="pause")
    [thread] = session.json("py-stack --native --plumbing --json")["threads"]
    modules = {frame.get("module") for frame in thread["frames"]}
    assert os.path.basename(os.path.realpath(target.executable)) in modules, modules
