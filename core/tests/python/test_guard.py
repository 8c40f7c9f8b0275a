import ctypes
import sys
import unittest
from unittest import mock

from pyunwind.binding.callbacks import Guard

Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)


class Stranger:
    def __del__(self):
        raise LookupError


class Unraisable(unittest.TestCase):
    def setUp(self):
        self.guard, self.heard = Guard(), []
        patch = mock.patch.object(sys, "unraisablehook", lambda u: self.heard.append(u.exc_type))
        self.hook = patch.start()
        self.addCleanup(patch.stop)

    def test_another_scripts_finalizer_goes_to_its_own_hook(self):
        callback = Callback(self.guard.wrap(lambda: len([Stranger()]), 0))
        with self.guard.reraising():
            results = [callback(None), callback(None)]
        self.assertEqual((results, self.heard), ([1, 1], [LookupError] * 2))
        self.assertIs(sys.unraisablehook, self.hook)

    def test_ctrl_c_at_the_entry_of_a_callback_is_ours(self):
        def interrupt(frame, _event, _argument):
            if frame.f_code.co_name == "guarded":
                raise KeyboardInterrupt

        callback = Callback(self.guard.wrap(lambda: 1, 0))
        with self.assertRaises(KeyboardInterrupt), self.guard.reraising():
            sys.setprofile(interrupt)
            try:
                callback(None)
            finally:
                sys.setprofile(None)
        self.assertEqual(self.heard, [])

    def test_a_hook_that_is_set_meanwhile_stays(self):
        with self.guard.reraising():
            sys.unraisablehook = print
        self.assertIs(sys.unraisablehook, print)
