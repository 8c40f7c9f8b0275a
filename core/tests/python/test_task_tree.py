"""The tree of tasks, on graphs that no small program makes."""

import random
import unittest

from pyunwind.model import Task
from pyunwind.views.task_tree import TaskTree


def tree_of(awaiters):
    return TaskTree([Task(n, 1, 0, f"t{n}", None, False, (0,), a) for n, a in enumerate(awaiters)])


class TaskTreeTest(unittest.TestCase):
    def test_a_long_ring_is_one_tree(self):
        tree = tree_of([((n + 1) % 5000,) for n in range(5000)])
        self.assertEqual((len(tree.roots), sum(map(len, tree.links))), (1, 1))

    def test_a_ladder_of_shared_tasks_stays_small(self):
        tree = tree_of([(), (), *((n // 2 * 2, n // 2 * 2 + 1) for n in range(200))])
        self.assertEqual(len(list(tree.entries())), 202)

    def test_every_task_and_every_await_shows_once(self):
        chance = random.Random(5)
        for _ in range(200):
            awaiters = [tuple(chance.sample(range(12), chance.randrange(3))) for _ in range(12)]
            tree = tree_of(awaiters)
            self.assertEqual(sorted(n for group, _ in tree.entries() for n in group), [*range(12)])
            self.assertCountEqual(
                [(a, n) for a in range(12) for n in tree.children[a] + tree.links[a]],
                [(a, n) for n in range(12) for a in awaiters[n]],
            )
