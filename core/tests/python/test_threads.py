import unittest

from fakes import PID, FakeTarget, state

from pyunwind.errors import CommandError
from pyunwind.threads.pairing import pair_threads
from pyunwind.threads.selection import select_threads

A, B = 0x7F0000100000, 0x7F0000200000


class Pairing(unittest.TestCase):
    def pair(self, states, tids, pointers):
        target = FakeTarget(tids, pointers)
        return [t and t.number for t in pair_threads(states, target.threads(), target)]

    def test_ids_that_all_agree_need_no_pointers(self):
        self.assertEqual(self.pair([state(101), state()], [PID, 101], None), [2, 1])

    def test_ids_from_another_namespace_are_not_trusted_even_if_they_exist_here(self):
        states = [state(101, pthread=A, is_main=True), state(PID, pthread=B, is_main=False)]
        self.assertEqual(self.pair(states, [PID, 101], [A, B]), [1, 2])
        self.assertEqual(self.pair(states, [PID, 101], None), [None, None])

    def test_an_aarch64_pointer_lies_just_above_the_pthread(self):
        states = [state(1, pthread=A), state(2, pthread=B)]
        self.assertEqual(self.pair(states, [PID, 101], [B + 0x740, A + 0x740]), [2, 1])
        self.assertEqual(self.pair(states, [PID, 101], [B - 8, A + 0x2000]), [None, None])

    def test_a_state_without_an_id_pairs_by_pointer_if_it_has_one(self):
        states = [state(pthread=A), state(0, pthread=B), state(0)]
        self.assertEqual(self.pair(states, [PID, 101], [A, B]), [1, 2, None])

    def test_a_dead_threads_state_does_not_pair_with_the_heir_of_its_pthread(self):
        states = [state(pthread=A), state(101, pthread=B)]
        self.assertEqual(self.pair(states, [PID, 102], [A, B]), [1, None])
        states = [state(1, pthread=A, is_main=True), state(2, pthread=B), state(3, pthread=B)]
        self.assertEqual(self.pair(states, [PID, 102], [A, B]), [1, None, 2])


class Selecting(unittest.TestCase):
    STATES = (
        state(102, name="1"),
        state(name="MainThread"),
        state(101, name="all"),
        state(interpreter=1),
    )

    def select(self, *words):
        selection = select_threads(words, self.STATES, FakeTarget([PID, 101, 102, 103]))
        found = [t.os_thread.number for t in selection.threads]
        return found, [t.number for t in selection.stateless]

    def test_what_words_select(self):
        self.assertEqual(self.select("all"), ([1, 1, 2, 3], [4]))
        self.assertEqual(self.select(), ([], [4]))
        self.assertEqual(self.select("3", "2", "03"), ([3, 2], []))
        self.assertEqual(self.select("MainThread"), ([1, 1], []))
        self.assertEqual(self.select("name:1", "name:all"), ([3, 2], []))

    def test_errors(self):
        for words, message in (
            (["9"], "no thread 9"),
            (["9" * 5000], "no thread 999"),
            (["nobody"], "'nobody'.\nThe names are 'MainThread', 'all', '1'"),
            (["\u00b2"], "No Python thread is named"),
            (["all", "1"], "cannot be combined with"),
        ):
            with self.subTest(message), self.assertRaisesRegex(CommandError, message):
                self.select(*words)
