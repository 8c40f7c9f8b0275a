"""C++ names as GDB and LLDB give them."""

import unittest

from pyunwind.views.cpp_names import short_name

SHORTENED = {
    "geo::Grid::at(std::vector<int, std::allocator<int> > const&) const": "geo::Grid::at",
    "int fill<int>(int*)": "fill<int>",
    "std::vector<int, std::allocator<int> >::at": "std::vector<...>::at",
    "std::pair<int, int> const& (anonymous namespace)::f<1>()": "(anonymous namespace)::f<1>",
    "f(int)::{lambda(a::b&)#3}::operator()(a::b&) const": "f::{lambda#3}::operator()",
    "void a::f<std::tuple<int>>(int) &&::'lambda'(int)::__invoke(int)": (
        "a::f<...>::'lambda'::__invoke"
    ),
    "a::operator<<(std::ostream&, a::B const&)": "a::operator<<",
    "a::B::operator->() const": "a::B::operator->",
    "a::B::operator bool() const": "a::B::operator bool",
    "_ZN1a" + "1b" * 100: "_ZN1a" + "1b" * 37 + "1...",
    "operator new(unsigned long)": "operator new",
    "non-virtual thunk to a::B::f()": "non-virtual thunk to a::B::f",
}
KEPT = [
    "",
    "main",
    "f.cold",
    "<alloc::vec::Vec<T> as Drop>::drop",
    "main.(*T).f",
    "cut<a, b(",
    "a>",
]


class ShortNameTest(unittest.TestCase):
    def test_cpp_names(self):
        self.assertEqual({name: short_name(name) for name in SHORTENED}, SHORTENED)

    def test_other_names_are_kept(self):
        self.assertEqual(list(map(short_name, KEPT)), KEPT)
