"""Two caches each wait for the other to load, and every request waits for one of them."""

from __future__ import annotations

import asyncio

loaders: dict[str, asyncio.Task[None]] = {}


async def load(needs: str) -> None:
    await loaders[needs]


async def handle(path: str) -> str:
    await loaders["prices"]
    return path


async def main() -> None:
    loaders["prices"] = asyncio.create_task(load("rates"), name="prices")
    loaders["rates"] = asyncio.create_task(load("prices"), name="rates")
    await asyncio.gather(*(handle(f"/item/{number}") for number in range(3)))


asyncio.run(main())
