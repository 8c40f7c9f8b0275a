# Colour appears on a terminal alone, and heeds NO_COLOR and the debugger's own setting.
from pathlib import Path

from harness.session import Session
from harness.target import Target
from harness.terminal import COLOUR, Terminal


def is_coloured(debugger):
    [frame] = [line for line in debugger.run("py-stack 2").splitlines() if "Pool.take" in line]
    return bool(COLOUR.search(frame))


with Target("service.py") as target:
    with Terminal() as terminal:
        terminal.attach(target)
        assert is_coloured(terminal)
        [document] = [line for line in terminal.run("py-stack --json").split("\n") if "{" in line]
        assert "\x1b" not in document[document.index("{") :]
        terminal.run("py-stack 2 -o stack.txt")
        assert "\x1b" not in Path("stack.txt").read_text()
        terminal.colour(on=False)
        assert not is_coloured(terminal)
        terminal.detach()

    with Terminal(environment={"NO_COLOR": "1"}) as terminal:
        terminal.attach(target)
        assert not is_coloured(terminal)
        terminal.detach()

    with Session() as session:
        session.attach(target)
        session.colour(on=True)
        assert not is_coloured(session)
        session.detach()
