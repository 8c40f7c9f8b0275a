"""Usage: many_tasks.py FOLDER COUNT"""

import asyncio

from handshake import ARGUMENTS, freeze


async def nap(number):
    await asyncio.sleep(1e6 + number)


async def main():
    tasks = [asyncio.create_task(nap(number)) for number in range(int(ARGUMENTS[0]))]
    await asyncio.sleep(0)
    freeze()
    return tasks


asyncio.run(main())
