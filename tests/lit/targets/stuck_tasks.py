"""One of each thing that the search for asyncio's waits reads, with anyio and uvloop if present."""

import asyncio
import asyncio.staggered
import contextlib
import functools
import importlib.util

from handshake import freeze

anyio, uvloop = (
    importlib.util.find_spec(name) and importlib.import_module(name) for name in ("anyio", "uvloop")
)
VICTIMS = set()


@contextlib.asynccontextmanager
async def transaction(lock):
    async with lock:
        yield


async def take(lock):
    async with transaction(lock):
        pass


async def collect(lock):
    async with transaction(asyncio.Condition(lock)):
        for result in asyncio.as_completed([take(lock)]):
            await result


async def limit(lock):
    async with lock:
        await asyncio.wait_for(asyncio.gather(take(lock)), 1e6)


async def group(lock):
    async with lock, anyio.create_task_group() as tasks:
        tasks.start_soon(take, lock)


async def race(lock):
    await asyncio.staggered.staggered_race([functools.partial(collect, lock)], None)


async def main():
    jobs = [race, limit, group] if anyio else [race, limit]
    tasks = [asyncio.create_task(job(asyncio.Lock())) for job in jobs]
    VICTIMS.add(tasks[1])
    asyncio.get_running_loop().call_later(
        1e6, functools.partial(lambda: [VICTIMS, tasks[1].cancel()])
    )
    for _ in range(10):
        await asyncio.sleep(0)
    freeze()


(uvloop or asyncio).run(main())
