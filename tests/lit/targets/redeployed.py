"""Parks threads in modules that it writes and imports after its own start."""

import asyncio  # noqa: F401 - before bytecode is turned on
import os
import sys
import zipfile

from handshake import ARGUMENTS, FOLDER, freeze, start_parked

TEXT = """\
from handshake import park
def handler(order=1):
    note = "first"
    park(order, 600)
    return note
"""
TASK = """\
import asyncio
from handshake import park
async def waiter():
    await asyncio.Event().wait()
async def main():
    task = asyncio.create_task(waiter())
    await asyncio.sleep(0)
    park(task)
def handler():
    asyncio.run(main())
"""

sys.dont_write_bytecode, sys.pycache_prefix = False, None
for name in ARGUMENTS:
    with open(f"{FOLDER}/{name}.py", "w") as file:
        file.write(TASK if name == "task" else TEXT)
with zipfile.ZipFile(f"{FOLDER}/bundle.zip", "w", zipfile.ZIP_DEFLATED) as bundle:
    bundle.writestr("packed.py", TEXT)
sys.path[:0] = [FOLDER, os.path.join(FOLDER, "bundle.zip")]
for name in (*ARGUMENTS, "packed"):
    start_parked(name, __import__(name).handler)
freeze()
