"""A stuck trio program. Its first message has trio's own view of its tasks.

Arguments: how many equal workers; then `anyio`, or `unknown` to hide the tasks as a release might.
"""

import contextlib
import os
import sys
import threading

sys.path += os.environ.get("TRIO_PATH", "").split()

import trio
import trio.testing
from handshake import ARGUMENTS, announce, park, start_parked

view = {}


async def worker():
    await trio.sleep_forever()


async def request(path):
    async with trio.Lock(), connection():
        await trio.Event().wait()


@contextlib.asynccontextmanager
async def connection():
    async with trio.open_nursery() as nursery:
        nursery.start_soon(worker, name="heartbeat")
        yield


async def starts_late(task_status):
    await trio.sleep_forever()


async def starter():
    async with trio.open_nursery() as nursery:
        await nursery.start(starts_late)


async def finishes():
    pass


async def with_anyio():
    import anyio

    async with anyio.create_task_group() as group:
        group.start_soon(anyio.sleep_forever, name="anyio child")


def frames(task):
    return [
        [getattr(frame.f_code, "co_qualname", frame.f_code.co_name), line]
        for frame, line in task.iter_await_frames()
    ][::-1]


def record(task, parent=None, number=None):
    is_running = task is trio.lowlevel.current_task()
    view[hex(id(task))] = {
        "name": task.name,
        "tid": threading.get_native_id(),
        "awaited_by": [hex(id(parent))] if parent else [],
        "nursery": number,
        "running": is_running,
        "frames": None if is_running else frames(task),
    }
    for number, nursery in enumerate(task.child_nurseries, 1):
        for child in nursery.child_tasks:
            record(child, task, number)


async def side():
    await trio.testing.wait_all_tasks_blocked()
    record(trio.lowlevel.current_root_task())
    park()


async def blocks(nursery):
    await trio.testing.wait_all_tasks_blocked()
    nursery.start_soon(finishes, name="unstarted")
    record(trio.lowlevel.current_root_task())
    if "unknown" in ARGUMENTS:
        del trio._core._run.GLOBAL_RUN_CONTEXT.runner.tasks
    announce(tasks=view) or park()


async def main():
    async with trio.open_nursery() as outer:
        for _ in range(int(ARGUMENTS[0])):
            outer.start_soon(worker)
        outer.start_soon(finishes)
        outer.start_soon(starter)
        if "anyio" in ARGUMENTS:
            outer.start_soon(with_anyio)
        async with trio.open_nursery() as inner:
            inner.start_soon(request, "/orders", name="request")
            inner.start_soon(worker)
            inner.start_soon(blocks, inner)


trio.run(finishes)
if "unknown" not in ARGUMENTS:
    start_parked("side", trio.run, side)
trio.run(main)
