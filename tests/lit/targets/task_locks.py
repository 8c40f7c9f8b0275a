"""Tasks that wait for locks, in scenes. Each task is named SCENE or SCENE/PART.

The oracle is asyncio's own: each lock's queue of waiters, and the task that last acquired it. Told
to `prove`, the target lets every timer expire and reports the scenes whose tasks are still stuck.
"""

import asyncio
import contextlib
import functools
import importlib.util
import random
import types

from handshake import ARGUMENTS, announce, freeze

PROVES = "prove" in ARGUMENTS
SOON = 0.05 if PROVES else 1e6
kept, locks, scenes = [], [], {}


def optional(name):
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


anyio, async_timeout, uvloop = map(optional, ("anyio", "async_timeout", "uvloop"))


class Lock(asyncio.Lock):
    """It learns its holder without a frame of its own in any waiter's chain."""

    def __init__(self):
        super().__init__()
        self._loop = asyncio.get_running_loop()  # or the Condition of 3.10.0 refuses it
        locks.append(self)

    def __setattr__(self, name, value):
        if name == "_locked":
            self.holder = id(asyncio.current_task()) if value else None
        super().__setattr__(name, value)


def scene(outcome, wanted=True):
    """`outcome` is "deadlock", "may-end", or "none" for no cycle that the frames prove."""

    def add(function):
        if wanted:
            scenes[function.__name__] = function, outcome
        return function

    return add


def part(name):
    return f"{asyncio.current_task().get_name().partition('/')[0]}/{name}"


def spawn(name, coroutine):
    kept.append(asyncio.create_task(coroutine, name=part(name)))
    return kept[-1]


async def turns(count):
    for _ in range(count):
        await asyncio.sleep(0)


async def forever():
    await asyncio.Event().wait()


async def take(lock):
    async with lock:
        pass


async def hold(lock, then):
    async with lock:
        await turns(3)
        await then()


def both(first, second):
    return hold(first, lambda: take(second))


def crossed():
    first, second = Lock(), Lock()
    return spawn("left", both(first, second)), spawn("right", both(second, first))


def twice():
    lock = Lock()
    return both(lock, lock)


# ---- Deadlocks ----


@scene("deadlock")
async def bank():
    global RENT, SAVINGS
    RENT, SAVINGS = types.SimpleNamespace(lock=Lock()), types.SimpleNamespace(lock=Lock())

    async def transfer(source, target):
        async with source.lock:
            await turns(1)
            async with target.lock:
                pass

    spawn("nightly", transfer(RENT, SAVINGS))
    spawn("payroll", transfer(SAVINGS, RENT))
    await turns(1)
    for _ in range(5):
        spawn("queued", transfer(RENT, SAVINGS))


@scene("deadlock")
async def reentered():
    await twice()


@scene("deadlock")
async def before_a_release():
    lock, slots = Lock(), asyncio.Semaphore()
    await slots.acquire()
    try:
        async with lock:
            await turns(1)
            await take(lock)
    finally:
        slots.release()


@scene("deadlock")
async def escaped():
    async def take_twice():
        async with by_key["\x1b[2J"]:
            await take(by_key["\x1b[2J"])

    by_key = {"\x1b[2J": Lock()}
    spawn("\x1b[2J", take_twice())
    await turns(1)
    await take(by_key["\x1b[2J"])


@scene("deadlock")
async def gathered():
    lock = Lock()
    await hold(lock, lambda: asyncio.gather(spawn("a", take(lock)), spawn("b", forever())))


@scene("deadlock")
async def waited():
    lock = Lock()
    await hold(lock, lambda: asyncio.wait([spawn("a", take(lock)), spawn("b", forever())]))


@scene("deadlock")
async def collected():
    lock = Lock()
    await hold(lock, lambda: next(iter(asyncio.as_completed([spawn("a", take(lock))]))))


@scene("deadlock", hasattr(asyncio, "TaskGroup"))
async def grouped():
    async with Lock() as _, asyncio.TaskGroup() as group:
        group.create_task(take(locks[-1]), name=part("member"))


@scene("deadlock", anyio)
async def anyio_grouped():
    async with Lock() as _, anyio.create_task_group() as group:
        group.start_soon(take, locks[-1], name=part("member"))


@scene("deadlock")
async def managed():
    @contextlib.asynccontextmanager
    async def transaction(lock):
        async with lock:
            yield

    lock = Lock()
    await hold(transaction(lock), lambda: take(transaction(lock)))


@scene("deadlock")
async def conditioned():
    lock = Lock()
    await both(asyncio.Condition(lock), lock)


@scene("deadlock")
async def shielded():
    await asyncio.wait_for(asyncio.shield(spawn("inner", twice())), SOON)


@scene("deadlock", hasattr(asyncio, "TaskGroup"))
async def beside_a_sleeper():
    async with asyncio.TaskGroup() as group:
        group.create_task(twice(), name=part("member"))
        await asyncio.sleep(SOON)


@scene("deadlock")
async def after_a_timeout():
    await asyncio.wait_for(turns(1), SOON)
    await asyncio.gather(*crossed())


@scene("deadlock")
async def ring():
    async def join(index):
        await turns(1)
        await tasks[index]

    tasks = [spawn(index, join(index - 1)) for index in range(3)]


# ---- Cycles that will end ----


async def named(name, coroutine):
    """Before 3.12, wait_for makes a task of its own."""
    asyncio.current_task().set_name(name)
    await coroutine


@scene("may-end")
async def limited():
    await asyncio.wait_for(named(part("inner"), twice()), SOON)


@scene("may-end")
async def limited_acquire():
    lock, name = Lock(), part("inner")
    await hold(lock, lambda: asyncio.wait_for(named(name, take(lock)), SOON))


@scene("may-end")
async def limited_from_above():
    await asyncio.wait_for(asyncio.gather(*crossed()), SOON)


@scene("may-end")
async def limited_wait():
    lock = Lock()
    await hold(lock, lambda: asyncio.wait([spawn("a", take(lock))], timeout=SOON))


@scene("may-end")
async def limited_collection():
    lock = Lock()
    results = lambda: asyncio.as_completed([spawn("a", take(lock))], timeout=SOON)  # noqa: E731
    await hold(lock, lambda: next(iter(results())))


@scene("may-end")
async def limited_sibling():
    lock = Lock()
    impatient = asyncio.wait_for(named(part("inner"), take(lock)), SOON)
    await hold(lock, lambda: asyncio.gather(spawn("b", impatient), spawn("a", take(lock))))


@scene("may-end", hasattr(asyncio, "timeout"))
async def timed_group():
    async with contextlib.AsyncExitStack() as stack:
        await stack.enter_async_context(asyncio.timeout(SOON))
        group = await stack.enter_async_context(asyncio.TaskGroup())
        group.create_task(twice(), name=part("member"))
        await forever()


@scene("may-end", async_timeout)
async def timed_by_library():
    async with async_timeout.timeout(SOON):
        await twice()


@scene("may-end", anyio)
async def anyio_deadline():
    with anyio.fail_after(SOON):
        await twice()


@scene("may-end", anyio)
async def anyio_group_deadline():
    async with anyio.create_task_group() as group:
        group.cancel_scope.deadline = anyio.current_time() + SOON
        group.start_soon(twice, name=part("member"))
        await forever()


@scene("may-end")
async def cancelled_later():
    asyncio.get_running_loop().call_later(SOON, crossed()[0].cancel)


@scene("may-end")
async def cancelled_by_closure():
    task = crossed()[1]
    asyncio.get_running_loop().call_later(SOON, functools.partial(lambda _: task.cancel(), 1))


VICTIMS = set()


def cancel_victims():
    for task in VICTIMS:
        task.cancel()


@scene("may-end")
async def cancelled_through_a_global():
    VICTIMS.update(crossed())
    asyncio.get_running_loop().call_later(SOON, cancel_victims)


@scene("may-end")
async def released_later():
    lock = Lock()
    asyncio.get_running_loop().call_later(SOON, lock.release)
    await both(lock, lock)


@scene("may-end")
async def shield_cancelled_later():
    lock = Lock()
    async with lock:
        future = asyncio.shield(spawn("a", take(lock)))
        asyncio.get_running_loop().call_later(SOON, future.cancel)
        await future


last_moves = []  # made just before the target stands still


@scene("may-end")
async def cancelled_soon():
    last_moves.append(functools.partial(asyncio.get_running_loop().call_soon, crossed()[0].cancel))


@scene("may-end")
async def cancelled_above():
    last_moves.append(asyncio.current_task().cancel)
    tasks = crossed()
    try:
        await asyncio.wait(tasks)
    finally:
        tasks[0].cancel()


@scene("may-end", hasattr(asyncio, "TaskGroup"))
async def cancelled_while_ready():
    last_moves.append(asyncio.current_task().cancel)
    async with asyncio.TaskGroup() as group:
        group.create_task(twice(), name=part("member"))
        await turns(10**9)


# ---- No cycle ----


@scene("none")
async def cancelled():
    last_moves.append(crossed()[0].cancel)


@scene("none")
async def either():
    lock = Lock()
    tasks = lambda: [spawn("a", take(lock)), spawn("b", asyncio.sleep(SOON))]  # noqa: E731
    await hold(lock, lambda: asyncio.wait(tasks(), return_when=asyncio.FIRST_COMPLETED))


@scene("none", hasattr(asyncio, "TaskGroup"))
async def inside_the_group():
    lock = Lock()
    async with asyncio.TaskGroup() as group, lock:
        group.create_task(take(lock), name=part("member"))
        await asyncio.sleep(SOON)


async def borrow(lock):
    """No `async with` shows this holder."""
    await lock.acquire()
    await asyncio.sleep(SOON)
    lock.release()


@scene("none")
async def lent():
    lock = Lock()
    async with lock:
        spawn("borrower", borrow(lock))
        await turns(2)
        lock.release()
        await lock.acquire()


@scene("none")
async def lent_by_manager():
    @contextlib.asynccontextmanager
    async def unlocked():
        lock.release()
        yield
        await lock.acquire()

    lock = Lock()
    async with lock:
        spawn("borrower", borrow(lock))
        await turns(2)
        async with unlocked():
            await spawn("child", take(lock))


@scene("none")
async def lent_in_a_loop():
    lock = Lock()
    async with lock:
        spawn("borrower", borrow(lock))
        for turn in range(2):
            await turns(2)
            if turn:
                await spawn("child", take(lock))
            else:
                lock.release()
        await lock.acquire()


@scene("none")
async def lent_by_a_stack():
    lock = Lock()

    @contextlib.contextmanager
    def unlocked():
        lock.release()
        yield

    async with lock, contextlib.AsyncExitStack() as stack:
        spawn("borrower", borrow(lock))
        await turns(2)
        stack.enter_context(unlocked())
        await spawn("child", take(lock))
        await lock.acquire()


@scene("none")
async def signalled():
    async def signal():
        await asyncio.sleep(SOON)
        lock.release()

    lock = Lock()
    async with lock:
        spawn("signaller", signal())
        await lock.acquire()


@scene("none")
async def notified():
    condition = asyncio.Condition(Lock())

    async def notify():
        async with condition:
            condition.notify()
            await asyncio.sleep(SOON)

    async with condition:
        spawn("notifier", notify())
        await condition.wait()


def add_random_scene(seed):
    """Each task holds its own lock, and then waits for another's, for a task, or for a timer."""
    chance = random.Random(seed)
    count = chance.randrange(2, 7)
    nexts = [chance.choice([None, *range(count)]) for _ in range(count)]
    by_lock = [chance.random() < 0.7 or nexts[index] == index for index in range(count)]
    ends = set()
    for index in range(count):
        for _ in range(count):
            index = None if index is None else nexts[index]
        ends.add(index)

    async def play():
        def step(index):
            if nexts[index] is None:
                return asyncio.sleep(SOON)
            return take(own[nexts[index]]) if by_lock[index] else tasks[nexts[index]]

        own = [Lock() for _ in range(count)]
        tasks = [spawn(n, hold(own[n], functools.partial(step, n))) for n in range(count)]

    scenes[f"random-{seed}"] = play, "deadlock" if ends - {None} else "none"


def waits():
    """The lock of each task that waits for one, and its holder."""
    waiters = {task._fut_waiter: task for task in asyncio.all_tasks()}
    return {
        hex(id(waiters[future])): [hex(id(lock)), lock.holder and hex(lock.holder)]
        for lock in locks
        for future in lock._waiters or ()
        if not future.done()
    }


def stuck_scenes():
    tasks = [task for task in asyncio.all_tasks() if task is not asyncio.current_task()]
    return {task.get_name().partition("/")[0] for task in tasks}


async def main():
    loop = asyncio.get_running_loop()
    loop.set_exception_handler(lambda *_: None)
    if "strange-loop" in ARGUMENTS:
        scenes.clear()
        scene("unknown")(reentered)
    for seed in range(0 if {"few", "strange-loop"} & {*ARGUMENTS} else 40):
        add_random_scene(seed)
    for name, (function, _) in scenes.items():
        kept.append(asyncio.create_task(function(), name=name))
    await turns(20)
    for move in last_moves:
        move()
    outcomes = {name: outcome for name, (_, outcome) in scenes.items()}
    if PROVES:
        dead = {name for name, outcome in outcomes.items() if outcome == "deadlock"}
        while stuck_scenes() - dead:
            await asyncio.sleep(SOON)
        await asyncio.sleep(2 * SOON)
        announce(outcomes=outcomes, stuck=sorted(stuck_scenes()))
    else:
        announce(outcomes=outcomes, waits=waits())
    if "strange-loop" in ARGUMENTS:
        del loop._scheduled
    freeze()


(uvloop or asyncio).run(main())
