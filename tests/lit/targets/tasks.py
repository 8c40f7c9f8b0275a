"""Tasks of every shape, in two loops. asyncio's own view of them goes to tasks.json."""

import asyncio
import asyncio.staggered
import contextlib
import gc
import json
import os
import sys

from handshake import ARGUMENTS, FOLDER, freeze, park, start_parked

WORKERS = int(ARGUMENTS[0])
kept, loops, edges = [], [], {}


def spawn(name, coroutine, *awaiters, create=asyncio.create_task):
    kept.append(create(coroutine, name=name))
    edges[kept[-1].get_name() if name else None] = sorted(awaiters)
    return kept[-1]


async def forever():
    await asyncio.Event().wait()


async def join(awaitable):
    await awaitable


async def by_name(name):
    await asyncio.sleep(0)
    await next(task for task in kept if task.get_name() == name)


async def gatherer():
    workers = [spawn(f"worker-{n}", forever(), "gatherer") for n in range(WORKERS)]
    await asyncio.gather(asyncio.gather(*workers[:2]), *workers[2:])


async def group():
    async with asyncio.TaskGroup() as tasks:
        spawn("member", forever(), "group", create=tasks.create_task)


async def adopt(name, awaiter):
    """For a task that asyncio itself makes."""
    asyncio.current_task().set_name(name)
    edges[name] = [awaiter]
    await forever()


async def racer():
    """The second starts after the race has begun to wait."""
    jobs = [lambda n=n: adopt(f"racer-{n}", "racer") for n in range(2)]
    await asyncio.staggered.staggered_race(jobs, 0)


async def collector():
    for result in asyncio.as_completed([adopt(f"collected-{n}", "collector") for n in range(2)]):
        await result


async def limiter():
    await asyncio.wait_for(spawn("limited", forever(), "limiter"), 1e6)


async def waiter():
    await asyncio.wait([spawn("waited", forever(), "waiter")])


async def shielder():
    await asyncio.shield(spawn("shielded", forever(), "shielder"))


async def fail():
    raise ValueError


async def quitter():
    """Gives up on three tasks and on its own awaiter, all of which 3.14.7 keeps on record."""
    with contextlib.suppress(ValueError):
        await asyncio.gather(spawn("ungathered", forever()), fail())
    shield = asyncio.shield(spawn("unshielded", forever()))
    shield.cancel()
    patron = next(task for task in kept if task.get_name() == "patron")
    await asyncio.wait([spawn("unwaited", forever()), patron], timeout=0)
    await forever()


async def patron():
    await spawn("quitter", quitter(), "patron")


async def rows():
    yield await forever()


async def reader():
    async for _ in rows():
        pass


class Ticket:
    def __await__(self):
        yield from asyncio.get_running_loop().create_future()


class Opaque:
    def __await__(self):
        return iter([None] * 100)


async def settle():
    loops.append(asyncio.get_running_loop())
    for _ in range(30):
        await asyncio.sleep(0)


async def side():
    asyncio.current_task().set_name("side")
    spawn("beside", forever())
    await settle()
    park()


def chain(awaited):
    for prefix in ("cr", "gi", "ag"):
        frame = getattr(awaited, f"{prefix}_frame", None)
        if frame:
            code = frame.f_code
            inner = getattr(awaited, "gi_yieldfrom" if prefix == "gi" else f"{prefix}_await")
            return [*chain(inner), [getattr(code, "co_qualname", code.co_name), frame.f_lineno]]
    if type(awaited).__name__ == "async_generator_asend":
        return chain(gc.get_referents(awaited)[0])
    return []


def describe(task):
    awaiters = edges.get(task.get_name(), [])
    if sys.version_info >= (3, 14, 8):
        assert awaiters == sorted(t.get_name() for t in task._asyncio_awaited_by or ()), task
    running = task.get_coro().cr_running
    return {
        "name": task.get_name(),
        "awaited_by": awaiters,
        "running": running,
        "frames": None if running else chain(task.get_coro()),
    }


async def main():
    asyncio.current_task().set_name("main")
    functions = [gatherer, waiter, shielder, reader, patron, racer, collector, limiter]
    for function in functions + [group] * hasattr(asyncio, "TaskGroup"):
        spawn(function.__name__, function())
    shared = spawn("shared", forever(), "first", "second")
    spawn("first", join(shared))
    spawn("second", join(shared))
    spawn("ping", by_name("pong"), "pong")
    spawn("pong", by_name("ping"), "ping")
    spawn("ticket", join(Ticket()))
    spawn("finished", asyncio.sleep(0))
    if "foreign" in ARGUMENTS:
        kept.append(asyncio.tasks._PyTask(forever()))
        spawn("opaque", join(Opaque()))
    await settle()
    spawn(None, forever())  # it never starts
    found = [task for loop in loops for task in asyncio.all_tasks(loop)]
    with open(os.path.join(FOLDER, "tasks.json"), "w") as file:
        json.dump({hex(id(t)): describe(t) for t in found if isinstance(t, asyncio.Task)}, file)
    freeze()


start_parked("side", asyncio.run, side())
asyncio.run(main())
