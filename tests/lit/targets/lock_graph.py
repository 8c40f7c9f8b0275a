"""Random graphs of threads and locks, whose deadlocks are known from the plan.

The arguments are a seed and the number of graphs.
Each thread takes one lock, and then may wait for a lock or a thread of its graph.
"""

import ctypes
import os
import random
import threading

import handshake

LONG = 1e6
libc = ctypes.CDLL(None)
never, _ = os.pipe()
rng = random.Random(handshake.ARGUMENTS[0])
KINDS = {"with": "lock", "acquire": "lock", "condition": "lock", "rlock": "rlock", "mutex": "mutex"}


class Node(threading.Thread):
    def __init__(self, name):
        super().__init__(name=name, daemon=True)
        self.style = rng.choice([*KINDS, "with", "rlock"])
        self.lock = threading.RLock() if self.style == "rlock" else threading.Lock()
        self.address = id(self.lock)
        if self.style == "mutex":
            self.lock = ctypes.create_string_buffer(64)
            self.address = ctypes.addressof(self.lock)

    def plan(self, graph):
        self.other = rng.choice(graph) if rng.random() < 0.9 else None
        self.joins = self.other is not self and rng.random() < 0.2
        if self.other is self and self.style == "rlock":
            self.other = None
        can_time = self.other and (self.joins or self.other.style != "mutex")
        self.is_timed = bool(can_time) and rng.random() < 0.15

    def run(self):
        if self.style == "mutex":
            libc.pthread_mutex_lock(self.lock)
        elif self.style == "acquire":
            self.lock.acquire()
        else:
            with threading.Condition(self.lock) if self.style == "condition" else self.lock:
                self.block()
        self.block()

    def block(self):
        all_hold.wait()
        other = self.other
        if not other:
            os.read(never, 1)
        elif self.joins:
            other.join(LONG if self.is_timed else None)
        elif other.style == "mutex":
            libc.pthread_mutex_lock(other.lock)
        elif self.is_timed:
            other.lock.acquire(True, LONG)
        else:
            with other.lock:
                pass

    def ownership(self):
        if self.joins or self.other.style in ("rlock", "mutex"):
            return "known", "recorded"
        if self.other.style == "acquire":
            return "unknown", None
        # A callee's acquire() may be taking back its caller's lock.
        return ("doubtful", None) if self.other is self and self.is_timed else ("known", "inferred")

    def expectation(self):
        owner, evidence = self.ownership()
        return {
            "kind": "join" if self.joins else KINDS[self.other.style],
            "address": id(self.other) if self.joins else self.other.address,
            "name": "any",
            "owner": owner,
            "holder": self.other.name if evidence else None,
            "evidence": evidence,
            "line": "any",
            "timeout": self.is_timed,
        }

    def cycle(self):
        """The one that it is in, if it is the first of that by name."""
        path, node = [], self
        while node not in path and node.other and node.ownership()[1] and not node.is_timed:
            path.append(node)
            node = node.other
        names = [each.name for each in path]
        return names if path and node is self and self.name == min(names) else None


nodes = []
for number in range(int(handshake.ARGUMENTS[1])):
    graph = [Node(f"{number}.{index}") for index in range(rng.randint(1, 7))]
    for node in graph:
        node.plan(graph)
    nodes += graph
all_hold = threading.Barrier(len(nodes) + 1)
threading.stack_size(1 << 18)
for node in nodes:
    node.start()
all_hold.wait()
handshake.announce(
    pid=os.getpid(),
    idents={thread.name: thread.ident for thread in threading.enumerate()},
    expected={node.name: node.expectation() for node in nodes if node.other},
    lines={},
    deadlocks=list(filter(None, map(Node.cycle, nodes))),
)
os.read(never, 1)
