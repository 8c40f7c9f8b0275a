"""Tasks that take locks in any order, and so form cycles, which their timeouts always end."""

import asyncio
import contextlib
import importlib.util
import random

from handshake import announce

uvloop = importlib.util.find_spec("uvloop") and importlib.import_module("uvloop")
chance = random.Random(1)


async def take(first, *rest):
    async with first:
        await asyncio.sleep(0)
        if rest:
            await (take(*rest) if chance.random() < 0.5 else asyncio.gather(take(*rest)))


async def work(locks):
    while True:
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(take(*chance.choices(locks, k=3)), chance.random() / 500)


async def main():
    locks = [asyncio.Lock() for _ in range(6)]
    asyncio.get_running_loop().call_later(0.01, announce)
    await asyncio.gather(*(work(locks) for _ in range(16)))


(uvloop or asyncio).run(main())
