"""Waiting tasks in two running loops that are not asyncio's own, and in one that nothing runs."""

import asyncio
import importlib.util
import socket
import threading

from handshake import announce

kept = []


class Anonymous(asyncio.SelectorEventLoop):
    """Like any other kind of loop, it has no `_thread_id` among its attributes."""

    __slots__ = ("_thread_id",)


class Compiled:
    """Its iterator has no Python frame. It passes on a future that never completes."""

    def __await__(self):
        future = asyncio.get_running_loop().create_future()
        future._asyncio_future_blocking = True
        kept.append(future)
        return iter([future])


if importlib.util.find_spec("uvloop"):
    from uvloop import new_event_loop
else:
    new_event_loop = Anonymous


async def nap():
    await asyncio.Event().wait()


async def receive():
    loop = asyncio.get_running_loop()
    near, far = socket.socketpair()
    near.setblocking(False)
    kept.append(far)
    await (Compiled() if isinstance(loop, Anonymous) else loop.sock_recv(near, 1))


async def reader():
    await receive()


def prepare(name, *jobs):
    """The main thread makes every task, and starts it."""
    loop = new_event_loop()
    kept.extend(loop.create_task(job(), name=name) for job in jobs)
    loop.run_until_complete(asyncio.sleep(0))
    return loop


prepare("stranded", nap, nap)
side, running = prepare("side", nap), threading.Event()
side.call_soon(running.set)
threading.Thread(target=side.run_forever, name="side", daemon=True).start()
running.wait()
main = prepare("main", nap, nap, nap, reader)
main.call_soon(announce)
main.run_forever()
