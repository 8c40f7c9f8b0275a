"""A trio task that computes, two nurseries deep, beside three that sleep. It imports trio late."""

from handshake import announce, poll_order

announce()
while not poll_order():
    pass

import trio  # noqa: E402
import trio.testing  # noqa: E402


def hot():
    while True:
        sum(range(1000))


async def crunch():
    await trio.testing.wait_all_tasks_blocked()
    announce()
    hot()


async def serve():
    async with trio.open_nursery() as nursery:
        nursery.start_soon(crunch)


async def nap():
    await trio.sleep_forever()


async def main():
    async with trio.open_nursery() as nursery:
        for _ in range(3):
            nursery.start_soon(nap, name="idle")
        nursery.start_soon(serve, name="server")


trio.run(main)
