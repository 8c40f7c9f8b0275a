# An IDE's call stack has the Python frames, and GDB unwinds only as far as it is asked.
# DEBUGGERS: gdb
import re

from harness.extensions import build_extension, unwinding_session
from harness.target import Target

COUNT_FRAMES = """
import gdb.unwinder
class Counter(gdb.unwinder.Unwinder):
    count = 0
    def __call__(self, frame):
        Counter.count += 1
gdb.unwinder.register_unwinder(None, Counter("counter"))
"""

environment = build_extension("overflow.c", "-g")
with Target("overflowing.py", environment=environment) as target, unwinding_session() as session:
    session.run("py-set backtrace on")
    session.attach(target)
    session.run("interpreter-exec mi -enable-frame-filters")
    frames = session.run("interpreter-exec mi -stack-list-frames")
    assert re.search(r'func="<module>",file="[^"]*/overflowing.py",line="\d+"', frames), frames

    target.send("crash")
    session.resume()
    session.run(f"python exec({COUNT_FRAMES!r})")
    assert len(session.run("bt 5").splitlines()) == 5
    assert 5 <= int(session.run("python print(Counter.count)")) < 100
    assert re.search(r"dive \(\) at .*overflowing.py:\d+", session.run("bt -20"))
    session.run("up")
    assert 'name="depth"' in session.run('interpreter-exec mi "-stack-list-variables 1"')
