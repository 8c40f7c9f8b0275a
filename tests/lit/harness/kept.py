"""Tells what the plugin has kept between commands, by counting what it opens."""

_COUNTING = """
from pyunwind.binding import inspector, runtime
opened = {"runtime": 0, "inspector": 0}
def count(name, module):
    original = module._open
    module._open = lambda *given: opened.update({name: opened[name] + 1}) or original(*given)
count("runtime", runtime), count("inspector", inspector), _answer(None)
"""


class Openings:
    def __init__(self, session):
        self._session = session
        session.probe(_COUNTING)

    def since(self):
        """How many runtimes and inspectors were opened since the last call."""
        found = self._session.probe("_answer(opened); opened.update(runtime=0, inspector=0)")
        return found["runtime"], found["inspector"]
