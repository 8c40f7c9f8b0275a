"""Reads inside the objects of a stopped target, by address."""

from __future__ import annotations

import enum
import struct
from ctypes import (
    POINTER,
    Structure,
    byref,
    c_bool,
    c_char_p,
    c_int,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    string_at,
)
from typing import Sequence

from pyunwind.binding import array_parts, structs
from pyunwind.binding.catalog import phrase
from pyunwind.binding.inspector import Inspector
from pyunwind.binding.library import Function
from pyunwind.binding.runtime import command_error
from pyunwind.errors import CommandError

UNBOUND = 1
ALL = 2**64 - 1


class Part(enum.IntEnum):
    INT = 0
    FLOAT = 1
    COMPLEX = 2
    STR = 3
    BYTES = 4
    BYTEARRAY = 5
    SEQUENCE = 6
    SET = 7
    DICT = 8
    ATTRIBUTES = 9
    CLASS_DICT = 10
    VARIABLES = 11
    NAME = 12
    QUALIFIED_NAME = 13
    TEXT = 14
    FULL_TEXT = 15


class Field(enum.IntEnum):
    TYPE = 0
    GLOBALS = 1
    BUILTINS = 2
    BASES = 3
    ARGS = 4
    CAUSE = 5
    CONTEXT = 6
    TRACEBACK = 7
    FUNCTION_NAME = 8
    FUNCTION_QUALIFIED_NAME = 9
    DEFAULTS = 10
    CELL_CONTENTS = 11
    TUPLE_INDEX = 12


class MemberKind(enum.IntEnum):
    UNKNOWN = 0
    OBJECT = 1
    OBJECT_OR_NONE = 2
    SIGNED = 3
    UNSIGNED = 4
    BOOL = 5
    DOUBLE = 6


class Contents(Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t), ("length", c_uint64))


class ClassInfo(Structure):
    _fields_ = (("mro", c_uint64), ("getter", c_uint64), ("is_static", c_bool))


class Member(Structure):
    _fields_ = (("bits", c_uint64), ("kind", c_int))

    def number(self) -> int | float:
        formats = {MemberKind.SIGNED: "q", MemberKind.BOOL: "?7x", MemberKind.DOUBLE: "d"}
        value: int | float = struct.unpack_from(formats.get(self.kind, "Q"), self)[0]
        return value


class HashKey(Structure):
    _fields_ = (
        ("low", c_uint64),
        ("high", c_uint64),
        ("word_rounds", c_uint32),
        ("final_rounds", c_uint32),
    )


def _reader(name: str, *parameters: object) -> Function:
    """After the parameters comes a pointer to the answer."""
    return Function(f"pyu_inspector_{name}", c_bool, c_void_p, *parameters, c_void_p, _ERROR)


_ERROR = POINTER(structs.Error)
_read_contents = _reader("read_contents", c_uint64, c_int, c_uint64, c_uint64)
_read_field = _reader("read_field", c_uint64, c_int)
_read_class = _reader("read_class", c_uint64)
_read_member = _reader("read_member", c_uint64, c_uint64)
_find_name = _reader("find_name", c_uint64, c_int, c_char_p, c_size_t)
_find_module = _reader("find_module", c_size_t, c_char_p)
_find_hash = _reader("find_hash", c_uint64, c_int, c_uint64)
_find_hash_key = _reader("find_hash_key")
_hash_string = Function("pyu_hash_string", c_uint64, POINTER(HashKey), c_char_p, c_size_t)

_DAMAGE = "The object is damaged or freed, or the core lacks its memory."
_NEXT_STEPS = {
    structs.Status.UNREADABLE: _DAMAGE,
    structs.Status.CORRUPT: _DAMAGE,
    structs.Status.UNSUPPORTED: "Show the object that holds it.",
    structs.Status.LIMIT: "Ask for a smaller part of it.",
}


class UnreadableError(CommandError):
    """One object could not be read. Others still can."""

    def __init__(self, reason: str, next_step: str = _DAMAGE) -> None:
        super().__init__(f"{reason[:1].upper()}{reason[1:]}.\n{next_step}")
        self.reason = reason


def hash_string(key: HashKey, text: str | bytes) -> int:
    """As the target's hash() gives it."""
    if isinstance(text, str):
        top = max(text, default="")
        codec = "latin-1" if top <= "\xff" else "utf-16-le" if top <= "\uffff" else "utf-32-le"
        text = text.encode(codec, "surrogatepass")
    unsigned: int = _hash_string(key, text, len(text))
    return unsigned - (unsigned >> 63 << 64)


class ObjectParts:
    """Valid as long as its inspector."""

    def __init__(self, inspector: Inspector) -> None:
        self._inspector = inspector
        self._error = structs.Error()
        self._contents = Contents()
        self._word = c_uint64()

    def read(self, address: int, part: Part, first: int = 0, count: int = ALL) -> bytes:
        self._call(_read_contents, address, part, first, count, byref(self._contents))
        return self._copy()

    def length(self, address: int, part: Part) -> int:
        self.read(address, part, 0, 0)
        return int(self._contents.length)

    def text(self, address: int, part: Part, first: int = 0, count: int = ALL) -> str:
        return self.read(address, part, first, count).decode("utf-8", "surrogatepass")

    def addresses(self, address: int, part: Part, first: int = 0, count: int = ALL) -> list[int]:
        return memoryview(self.read(address, part, first, count)).cast("Q").tolist()

    def pairs(self, address: int, part: Part) -> tuple[list[tuple[int, int]], str | None]:
        """As many as can be read, and why the rest cannot."""
        problem = None
        try:
            self.read(address, part)
        except UnreadableError as error:
            problem = error.reason
        words = memoryview(self._copy()).cast("Q")
        return list(zip(words[::2], words[1::2])), problem

    def integer(self, address: int) -> int:
        data = self.read(address, Part.INT)
        return int.from_bytes(data[1:], "little") * (-1 if data[0] else 1)

    def doubles(self, address: int, part: Part) -> Sequence[float]:
        return memoryview(self.read(address, part)).cast("d")

    def field(self, address: int, field: Field) -> int:
        return self._ask(_read_field, address, field)

    def class_info(self, address: int) -> ClassInfo:
        info = ClassInfo()
        self._call(_read_class, address, byref(info))
        return info

    def member(self, descriptor: int, address: int) -> Member:
        member = Member()
        self._call(_read_member, descriptor, address, byref(member))
        return member

    def find_name(self, address: int, part: Part, name: str) -> int:
        """An object's address, 0, or UNBOUND."""
        encoded = name.encode("utf-8", "surrogatepass")
        return self._ask(_find_name, address, part, encoded, len(encoded))

    def find_module(self, thread: int | None, name: str) -> int:
        return self._ask(_find_module, structs.NONE if thread is None else thread, name.encode())

    def find_hash(self, address: int, part: Part, hash_value: int) -> list[int]:
        self._call(_find_hash, address, part, hash_value, byref(self._contents))
        return memoryview(self._copy()).cast("Q").tolist()

    def find_hash_key(self) -> HashKey | None:
        key = HashKey()
        self._call(_find_hash_key, byref(key))
        return key if key.word_rounds else None

    def array(self, address: int) -> array_parts.ArrayInfo:
        info = array_parts.ArrayInfo()
        self._call(array_parts.read_array, address, byref(info))
        return info

    def element(self, array: int, address: int) -> array_parts.Element:
        element = array_parts.Element()
        self._call(array_parts.read_element, array, address, byref(element))
        return element

    def view_text(self, array: int, data: int, axes: list[tuple[int, int]], part: Part) -> str:
        words = (c_uint64 * (2 * len(axes)))(*(word for axis in axes for word in axis))
        arguments = array, data, words, len(axes), part, byref(self._contents)
        self._call(array_parts.read_view_text, *arguments)
        return self._copy().decode("utf-8", "surrogatepass")

    def _copy(self) -> bytes:
        return string_at(self._contents.data, self._contents.size) if self._contents.size else b""

    def _ask(self, function: Function, *arguments: object) -> int:
        self._call(function, *arguments, byref(self._word))
        return self._word.value

    def _call(self, function: Function, *arguments: object) -> None:
        error = self._error
        if self._inspector.attempt(function, *arguments, byref(error)):
            return
        if error.status in _NEXT_STEPS:
            raise UnreadableError(phrase(error.message), _NEXT_STEPS[error.status])
        self._inspector.is_sound = False
        raise command_error(error)
