"""Threads that are stuck in every way. Each says beforehand what it will wait for.

The arguments name the scenes to play. Without any, it is all those that can share a process.
"""

import _imp
import concurrent.futures
import contextlib
import ctypes
import functools
import importlib
import io
import logging
import os
import queue
import sys
import threading
import types

import handshake

LONG = 1e6
libc = ctypes.CDLL(None)
expected, deadlocks, lines = {}, [], {}
arrivals = queue.SimpleQueue()
never, _ = os.pipe()


def expect(kind, what, name, owner=None, holder=None, evidence=None, line=None, **flags):
    expected[threading.current_thread().name] = {
        "kind": kind,
        "address": what if what is None or type(what) is int else id(what),
        "name": name,
        "owner": owner,
        "holder": holder,
        "evidence": evidence,
        "line": line,
        "timeout": flags.get("timeout", False),
        "unconfirmed": flags.get("unconfirmed", False),
    }
    arrive()


def held(holder, evidence, has_line=True):
    line = holder if has_line else None
    return {"owner": "known", "holder": holder, "evidence": evidence, "line": line}


def arrive():
    arrivals.put(None)


def note_line():
    """The `with` is on the line before the call."""
    lines[threading.current_thread().name] = sys._getframe(1).f_lineno - 1


def rest():
    arrive()
    os.read(never, 1)


def start(name, function, *arguments, daemon=True):
    thread = threading.Thread(target=function, args=arguments, name=name, daemon=daemon)
    thread.start()
    arrivals.get()
    return thread


def hold(lock):
    with lock:
        note_line()
        rest()


def take(lock, kind, name, facts):
    expect(kind, lock, name, **facts)
    with lock:
        pass


def acquire(lock, name, facts, timeout=-1):
    expect("lock", lock, name, timeout=timeout > 0, **facts)
    lock.acquire(timeout=timeout)


UNKNOWN = {"owner": "unknown"}
LEDGER, BOOK, TAKEN, ORPHAN = (
    threading.Lock(),
    threading.RLock(),
    threading.Lock(),
    threading.RLock(),
)


def plain_locks():
    def hold_twice():
        with BOOK:
            note_line()
            with BOOK:
                rest()

    def through_c():
        call = functools.partial(LEDGER.acquire)
        expect("lock", LEDGER, "waits.LEDGER", **held("clerk", "inferred"))
        call()

    start("clerk", hold, LEDGER)
    for name in ("reader-0", "reader-1"):
        start(name, take, LEDGER, "lock", "waits.LEDGER", held("clerk", "inferred"))
    start("patient", acquire, LEDGER, "waits.LEDGER", held("clerk", "inferred"), LONG)
    start("through C", through_c)
    start("author", hold_twice)
    start("editor", take, BOOK, "rlock", "waits.BOOK", held("author", "recorded"))
    start("taker", lambda: TAKEN.acquire() and rest())
    start("loser", take, TAKEN, "lock", "waits.TAKEN", UNKNOWN)


def recorded_owners():
    """Only the first shows on its stack that it is not just the heir to an owner's ident."""
    shown, hidden = threading.RLock(), threading.RLock()
    start("acquirer", lambda: shown.acquire() and rest())
    start("sure", take, shown, "rlock", "lock", held("acquirer", "recorded", has_line=False))
    start("returner", lambda: locked(hidden) and rest())
    facts = {**held("returner", "recorded", has_line=False), "unconfirmed": True}
    start("unsure", take, hidden, "rlock", "lock", facts)


def exited_owner():
    """It comes last, or a new thread would get the owner's ident, and so become the owner."""
    leave = threading.Event()
    owner = start("leaver", lambda: (ORPHAN.acquire(), arrive(), leave.wait()))
    start("heir", take, ORPHAN, "rlock", "waits.ORPHAN", {"owner": "gone", "evidence": "recorded"})
    leave.set()
    owner.join()
    while os.path.exists(f"/proc/self/task/{owner.native_id}"):
        os.sched_yield()


class Account:
    registry_lock = threading.Lock()

    def __init__(self):
        self.lock = threading.Lock()

    def withdraw(self, name):
        expect("lock", self.lock, name, **UNKNOWN)
        with self.lock:
            pass

    def register(self):
        expect("lock", self.registry_lock, "waits.Account.registry_lock", **UNKNOWN)
        with self.registry_lock:
            pass


class Slotted:
    __slots__ = ("guard",)


RENT, SHARDS, BY_KEY = Account(), [threading.Lock(), threading.Lock()], {"eu": Account()}
settings = types.ModuleType("settings")
settings.GUARD = threading.Lock()


def locked(lock):
    lock.acquire()
    return lock


def names():
    def by_index(index):
        expect("lock", SHARDS[index], "waits.SHARDS[1]", **UNKNOWN)
        SHARDS[index].acquire()

    def by_key(key):
        expect("lock", BY_KEY[key].lock, "waits.BY_KEY['eu'].lock", **UNKNOWN)
        BY_KEY[key].lock.acquire()

    def by_module():
        expect("lock", settings.GUARD, "settings.GUARD", **UNKNOWN)
        settings.GUARD.acquire()

    def by_slot(box):
        expect("lock", box.guard, "box.guard", **UNKNOWN)
        box.guard.acquire()

    def nameless():
        expect("lock", None, None, **UNKNOWN)
        locked(threading.Lock()).acquire()

    other, box = Account(), Slotted()
    box.guard = threading.Lock()
    for each in (RENT.lock, other.lock, Account.registry_lock, SHARDS[1], BY_KEY["eu"].lock):
        each.acquire()
    settings.GUARD.acquire()
    box.guard.acquire()
    start("by global", RENT.withdraw, "waits.RENT.lock")
    start("by self", other.withdraw, "<Account>.lock")
    start("by class", other.register)
    start("by index", by_index, 1)
    start("by key", by_key, "eu")
    start("by module", by_module)
    start("by slot", by_slot, box)
    start("nameless", nameless)


@contextlib.contextmanager
def holding(lock):
    with lock:
        yield


@contextlib.contextmanager
def unlocked(lock):
    lock.release()
    try:
        yield
    finally:
        lock.acquire()


class Unlocker:
    def __init__(self, lock):
        self.lock = lock

    def __enter__(self):
        self.lock.release()

    def __exit__(self, *_):
        self.lock.acquire()


class SlottedUnlocker:
    __slots__ = ("lock",)
    __init__, __enter__, __exit__ = Unlocker.__init__, Unlocker.__enter__, Unlocker.__exit__


def condition_unlocker(lock):
    return Unlocker(threading.Condition(lock))


def stacked(manager, lock):
    stack = contextlib.ExitStack()
    stack.enter_context(manager(lock))
    return stack


def released_locks():
    """In each `with`, the lock is given up, and then taken by this thread's acquire()."""

    def give_up(lock):
        with lock:
            lock.release()
            rest()

    def give_up_inside(lock, manager):
        with lock, manager(lock):
            rest()

    def give_up_in_a_loop(lock):
        with lock:
            for turn in range(2):
                if turn:
                    rest()
                else:
                    lock.release()

    def give_up_in_a_handler(lock):
        with lock:
            has_failed = False
            while True:
                try:
                    rest() if has_failed else 1 / 0
                except ZeroDivisionError:
                    has_failed = True
                    lock.release()

    def give_up_by_another_name(lock):
        leave = lock.release
        with lock:
            leave()
            rest()

    def await_signal(lock):
        with lock:
            expect("lock", lock, "lock", "doubtful")
            lock.acquire()  # any thread may release it

    def take_back(lock, manager):
        with lock, manager(lock):
            lock.acquire()  # as another thread might have
            expect("lock", lock, "<Unlocker>.lock" if manager is Unlocker else "lock", "doubtful")

    def hold_by_manager(lock):
        with holding(lock):
            note_line()
            rest()

    def release_another_later(lock, other):
        with lock:
            note_line()
            other.acquire()
            with contextlib.suppress(KeyError):
                rest()
            other.release()

    def release_another_each_turn(lock, other):
        while True:
            other.acquire()
            with lock:
                note_line()
                rest()
            other.release()

    managers = [unlocked, Unlocker, SlottedUnlocker, condition_unlocker]
    managers += [functools.partial(stacked, each) for each in (unlocked, Unlocker)]
    givers = [give_up, give_up_in_a_loop, give_up_in_a_handler, give_up_by_another_name]
    for index, (function, *more) in enumerate(
        [*((each,) for each in givers), *((give_up_inside, each) for each in managers)]
    ):
        lock = threading.Lock()
        start(f"giver-{index}", function, lock, *more)
        start(f"doubter-{index}", take, locked(lock), "lock", "lock", {"owner": "doubtful"})
    for manager in (unlocked, Unlocker):
        start(f"back from {manager.__name__}", take_back, threading.Lock(), manager)
    lock = threading.Lock()
    start("manager", hold_by_manager, lock)
    start("managed", take, lock, "lock", "lock", held("manager", "inferred"))
    for index, function in enumerate([release_another_later, release_another_each_turn]):
        lock, name = threading.Lock(), f"releaser-{index}"
        start(name, function, lock, threading.Lock())
        start(f"believer-{index}", take, lock, "lock", "lock", held(name, "inferred"))
    start("signalled", await_signal, threading.Lock())


READY, GO, JOBS, FULL = threading.Condition(), threading.Event(), queue.Queue(), queue.Queue(1)
INBOX, SLOTS, GATE = queue.SimpleQueue(), threading.Semaphore(0), threading.Barrier(2)
PROMISE, TURN = concurrent.futures.Future(), threading.Condition(threading.Lock())


def wait_on(what, kind, name, call, timeout=False):
    expect(kind, what, f"waits.{name}", timeout=timeout)
    call()


def library_objects():
    def until_ready():
        with READY:
            READY.wait_for(lambda: False)

    def for_turn():
        with TURN:
            TURN.wait()

    def enter_turn():
        expect("lock", TURN._lock, "waits.TURN._lock", **held("turn holder", "inferred"))
        with TURN:
            pass

    def hold_and_wait(lock):
        with lock:
            note_line()
            wait_on(GO, "event", "GO", GO.wait)

    FULL.put(1)
    start("condition", wait_on, READY, "condition", "READY", until_ready)
    start("event", wait_on, GO, "event", "GO", GO.wait)
    start("timed event", wait_on, GO, "event", "GO", lambda: GO.wait(LONG), True)
    start("get", wait_on, JOBS, "queue", "JOBS", JOBS.get)
    start("put", wait_on, FULL, "queue", "FULL", lambda: FULL.put(2))
    start("drain", wait_on, FULL, "queue", "FULL", FULL.join)
    start("simple get", wait_on, INBOX, "queue", "INBOX", INBOX.get)
    start("semaphore", wait_on, SLOTS, "semaphore", "SLOTS", SLOTS.acquire)
    start("barrier", wait_on, GATE, "barrier", "GATE", GATE.wait)
    start("future", wait_on, PROMISE, "future", "PROMISE", PROMISE.result)
    # The first is inside `with TURN` too, but wait() has released the lock.
    start("turn waiter", wait_on, TURN, "condition", "TURN", for_turn)
    while not TURN._waiters:
        os.sched_yield()
    start("turn holder", hold, TURN)
    start("turn taker", enter_turn)
    lock = threading.Lock()
    start("waiting holder", hold_and_wait, lock)
    start("behind a waiter", take, lock, "lock", "lock", held("waiting holder", "inferred"))


def cross(mine, theirs, kind, other, both, timeout):
    with mine:
        note_line()
        arrive()
        both.wait()
        evidence = "inferred" if kind == "lock" else "recorded"
        expect(kind, theirs, "theirs", timeout=timeout > 0, **held(other, evidence))
        theirs.acquire(timeout=timeout)


def start_pair(name, timeout):
    lock, rlock, both = threading.Lock(), threading.RLock(), threading.Barrier(3)
    start(f"{name}-0", cross, lock, rlock, "rlock", f"{name}-1", both, -1)
    start(f"{name}-1", cross, rlock, lock, "lock", f"{name}-0", both, timeout)
    both.wait()
    arrivals.get(), arrivals.get()


def cycles():
    def twice(lock):
        with lock:
            note_line()
            take(lock, "lock", "lock", held("twice", "inferred"))

    def join_under(lock):
        with lock:
            note_line()
            facts = held("joiner", "inferred")
            child = start_nested("joined", take, lock, "lock", "lock", facts)
            expect("join", child, "child", **held("joined", "recorded", has_line=False))
            child.join()

    def join_patiently(thread):
        facts = held("twice", "recorded", has_line=False)
        expect("join", thread, "thread", timeout=True, **facts)
        thread.join(LONG)

    start_pair("crossed", -1)
    start_pair("impatient", LONG)
    start("patient joiner", join_patiently, start("twice", twice, threading.Lock()))
    start("joiner", join_under, threading.Lock())
    arrivals.get()
    deadlocks.extend([["crossed-0", "crossed-1"], ["twice"], ["joiner", "joined"]])


def start_nested(name, function, *arguments):
    """The main thread takes its arrival."""
    thread = threading.Thread(target=function, args=arguments, name=name, daemon=True)
    thread.start()
    return thread


def futures():
    def depend(other, runner):
        both.wait()
        future = pair[other]
        expect("future", future, "future", **held(runner, "inferred", has_line=False))
        future.result()

    both = threading.Barrier(3)
    pools = [concurrent.futures.ThreadPoolExecutor(1, f"pool{index}") for index in (0, 1)]
    pair = [pool.submit(depend, 1 - i, f"pool{1 - i}_0") for i, pool in enumerate(pools)]
    both.wait()
    arrivals.get(), arrivals.get()
    deadlocks.append(["pool0_0", "pool1_0"])


def logging_lock():
    """A message is formatted under the handler's lock, and this one's __str__ takes another."""

    class Message:
        def __str__(self):
            take(lock, "lock", "lock", held("logs under a lock", "inferred"))
            return "never"

    def log_under_lock():
        with lock:
            note_line()
            arrive()
            go.wait()
            facts = held("formats", "recorded", has_line=False)
            expect("rlock", handler.lock, "<StreamHandler>.lock", **{**facts, "line": "any"})
            logger.error("plain")

    lock, go = threading.Lock(), threading.Event()
    logger, handler = logging.getLogger("shop"), logging.StreamHandler(io.StringIO())
    logger.addHandler(handler)
    start("logs under a lock", log_under_lock)
    start("formats", logger.error, Message())
    go.set()
    arrivals.get()
    deadlocks.append(["logs under a lock", "formats"])


def imports():
    def import_under_lock():
        with lock:
            note_line()
            arrive()
            go.wait()
            expect("import", None, "plugin", **held("importer", "recorded", has_line=False))
            importlib.import_module("plugin")

    lock, go = threading.Lock(), threading.Event()
    settings.hook = lambda: take(lock, "lock", "lock", held("late importer", "inferred"))
    with open("plugin.py", "w") as file:
        file.write("import sys\nsys.modules['__main__'].settings.hook()\n")
    sys.path.append(os.getcwd())
    start("late importer", import_under_lock)
    start("importer", importlib.import_module, "plugin")
    go.set()
    arrivals.get()
    deadlocks.append(["late importer", "importer"])


def global_import_lock():
    def wait():
        expect("import", None, None, **held("import locker", "recorded", has_line=False))
        _imp.acquire_lock()

    if sys.version_info >= (3, 12):
        start("import locker", lambda: _imp.acquire_lock() or rest())
        start("import waiter", wait)


def new_mutex(setter=None):
    """The setter is one of pthread_mutexattr_t, for which 1 is not the default."""
    mutex, options = ctypes.create_string_buffer(64), ctypes.create_string_buffer(16)
    assert not libc.pthread_mutexattr_init(options) and not (setter and setter(options, 1))
    assert not libc.pthread_mutex_init(mutex, options)
    return mutex


def lock_mutex(mutex, holder):
    facts = held(holder, "recorded", has_line=False)
    expect("mutex", ctypes.addressof(mutex), None, **facts)
    libc.pthread_mutex_lock(mutex)


def mutexes():
    def hold_mutex(mutex, then=rest):
        libc.pthread_mutex_lock(mutex)
        then()

    def mutex_under_lock():
        with lock:
            note_line()
            arrive()
            go.wait()
            lock_mutex(mixed, "mutex, then lock")

    for name in ("settype", "setrobust", "setprotocol"):
        mutex = new_mutex(getattr(libc, f"pthread_mutexattr_{name}"))
        start(f"{name} holder", hold_mutex, mutex)
        start(f"{name} waiter", lock_mutex, mutex, f"{name} holder")
    lock, mixed, go = threading.Lock(), new_mutex(), threading.Event()
    facts = held("lock, then mutex", "inferred")
    start("lock, then mutex", mutex_under_lock)
    start("mutex, then lock", hold_mutex, mixed, lambda: take(lock, "lock", "lock", facts))
    go.set()
    arrivals.get()
    deadlocks.append(["lock, then mutex", "mutex, then lock"])
    # A thread that Python does not know.
    assert not libc.pthread_create(
        ctypes.byref(ctypes.c_ulong()), None, libc.pthread_mutex_lock, mixed
    )


def gil():
    def own_mutex():
        libc.pthread_mutex_lock(mutex)
        expect("gil", None, None, **held("MainThread", "recorded", has_line=False))
        os.read(reader, 1)

    mutex, (reader, writer) = new_mutex(), os.pipe()
    start("callback", own_mutex)
    expect("mutex", ctypes.addressof(mutex), None, **held("callback", "recorded", has_line=False))
    deadlocks.append(["MainThread", "callback"])
    sys.setswitchinterval(1e3)
    announce()
    holding_gil = ctypes.PyDLL(None)
    holding_gil.pthread_mutex_lock(mutex, holding_gil.write(writer, b"x", 1))


def fork():
    start("left behind", hold, BOOK)
    if os.fork():
        os.read(never, 1)
    libc.prctl(1, 9)  # to be killed with its parent
    expect("rlock", BOOK, "waits.BOOK", "gone", evidence="recorded")
    announce()
    BOOK.acquire()


def shutdown():
    start("straggler", rest, daemon=False)
    expect("join", None, "any", **held("straggler", "recorded", has_line=False))
    announce()


def announce():
    handshake.announce(
        pid=os.getpid(),
        idents={thread.name: thread.ident for thread in threading.enumerate()},
        expected=expected,
        lines=lines,
        deadlocks=deadlocks,
    )


SHARED = (plain_locks, names, released_locks, library_objects, cycles, futures, logging_lock)
SHARED += (imports, mutexes, global_import_lock, recorded_owners, exited_owner)
for scene in [globals()[name] for name in handshake.ARGUMENTS] or SHARED:
    scene()
if scene in SHARED:
    announce()
    os.read(never, 1)
