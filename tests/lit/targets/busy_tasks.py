"""A task that computes, under two that await it, beside three that sleep."""

import asyncio

from handshake import announce


def hot():
    return sum(n * n for n in range(5000))


async def crunch():
    announce()
    while True:
        hot()
        await asyncio.sleep(0)


async def serve():
    await asyncio.gather(crunch())


async def nap():
    await asyncio.sleep(1e6)


async def main():
    if not hasattr(asyncio, "TaskGroup"):
        naps = [asyncio.create_task(nap(), name="idle") for _ in range(3)]
        await asyncio.gather(*naps, asyncio.create_task(serve(), name="server"))
    async with asyncio.TaskGroup() as group:
        for _ in range(3):
            group.create_task(nap(), name="idle")
        group.create_task(serve(), name="server")


asyncio.run(main())
