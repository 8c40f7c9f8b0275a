# An IDE hears of the native frame that py-frame selects, and py-frame follows the IDE's.
# DEBUGGERS: gdb gdb-18
import json
import re

from harness.machine_interface import MachineInterface, console_text
from harness.target import Target


def index(words=""):
    return json.loads(console_text(gdb.run(f"py-frame {words} --json")))["index"]


with Target("service.py") as target, MachineInterface(is_async=False, dwarf=True) as gdb:
    gdb.attach(target)
    gdb.select_thread(2)
    records = "\n".join(gdb.run("py-frame 2"))
    announced = re.search(r'=thread-selected,id="2",frame={level="(\d+)"', records)[1]
    assert f'level="{announced}",' in "".join(gdb.run("-stack-info-frame"))
    assert (index(), index("up")) == (2, 3)
    gdb.run("-stack-select-frame 0")
    assert index() == 0
