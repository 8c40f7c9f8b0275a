"""NumPy's arrays and scalars in an expression: parts of an array, and how its numbers compare."""

from __future__ import annotations

import ast
import math
import operator
import struct
from typing import Any, Callable

from pyunwind.binding.array_parts import ArrayForm, ArrayInfo
from pyunwind.binding.object_parts import Part
from pyunwind.expressions.heap import (
    Derived,
    EvaluationError,
    RefusedError,
    Remote,
    copied,
    kind_of,
)
from pyunwind.text import plural

_NUMBERS = ("bool", "int", "float", "complex")
_NUMERIC_KINDS = "biufc"
_NARROW_FORMATS = {("f", 2): "e", ("f", 4): "f", ("c", 8): "f"}


class _View(Derived):
    """Elements of the array or scalar `owner`. An axis is a length and a stride."""

    def __init__(self, owner: Remote, info: ArrayInfo, data: int, axes: list[tuple[int, int]]):
        self.owner, self.info, self.data, self.axes = owner, info, data, axes
        self.kind = chr(info.kind)

    def text(self, in_full: bool) -> str:
        part = Part.FULL_TEXT if in_full else Part.TEXT
        return self.owner.heap.parts.view_text(self.owner.address, self.data, self.axes, part)


def _comparison(name: str) -> Callable[[Scalar, Any], Any]:
    return lambda self, other: self.compare(name, other)


def _rounded(number: float, code: str) -> float:
    try:
        return float(struct.unpack(code, struct.pack(code, number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)


class Scalar(_View):
    """A number or a time."""

    def type_name(self) -> str:
        return "numpy.bool" if self.kind == "b" else "numpy" + self.text(False)[2:].split("(")[0]

    def number(self) -> Any:
        if self.kind not in _NUMERIC_KINDS:
            raise RefusedError(f"code of {self.type_name()}", "Show the value itself.")
        element = self.owner.heap.parts.element(self.owner.address, self.data)
        return {
            "b": bool(element.word),
            "i": element.word - (element.word >> 63 << 64),
            "u": element.word,
            "f": element.real,
            "c": complex(element.real, element.imaginary),
        }[self.kind]

    def compare(self, name: str, other: Any) -> bool:
        mine, other = self.number(), adopt(other)
        if isinstance(other, Remote):
            other.has_builtin(f"__{name}__")  # raises if its class compares in its own way
        if isinstance(other, Scalar):
            theirs = other.number()
        elif kind_of(other) in _NUMBERS:
            theirs = self._narrowed(copied(other))
        elif kind_of(other) in ("NoneType", "str") and name in ("eq", "ne"):
            return name == "ne"
        else:
            raise RefusedError(f"{self.type_name()}.__{name}__", "Compare it with a number.")
        if not (isinstance(mine, int) and isinstance(theirs, int)):
            # NumPy turns an integer into a float first, where Python compares exactly.
            mine, theirs = (float(x) if isinstance(x, int) else x for x in (mine, theirs))
        return bool(getattr(operator, name)(mine, theirs))

    def _narrowed(self, number: Any) -> Any:
        """NumPy 2 gives a Python number the precision of the other operand. NumPy 1 does not."""
        code = _NARROW_FORMATS.get((self.kind, self.info.item_size))
        if not code or self._is_numpy_1():
            return number
        if isinstance(number, complex):
            return complex(_rounded(number.real, "f"), _rounded(number.imag, "f"))
        return _rounded(float(number), code)

    def _is_numpy_1(self) -> bool:
        heap = self.owner.heap
        module = heap.module("numpy")
        address = module.address if module else 0
        version = heap.parts.find_name(address, Part.ATTRIBUTES, "__version__")
        return heap.parts.text(version, Part.STR, 0, 2) == "1."

    def __bool__(self) -> bool:
        return bool(self.number())

    def __hash__(self) -> int:
        return hash(self.number())

    __eq__, __ne__ = _comparison("eq"), _comparison("ne")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("lt", "le", "gt", "ge"))


class Array(_View):
    def type_name(self) -> str:
        return "numpy.ndarray"

    def __len__(self) -> int:
        if not self.axes:
            raise TypeError("an array without dimensions has no len()")
        return self.axes[0][0]

    def attributes(self) -> dict[str, Any]:
        """Those that need no elements."""
        shape = tuple(count for count, _ in self.axes)
        dtype = self.owner.heap.at(self.info.dtype)
        return {"shape": shape, "ndim": len(shape), "size": math.prod(shape), "dtype": dtype}

    def pick(self, indices: list[int | slice]) -> Any:
        if len(indices) > len(self.axes):
            has = plural(len(self.axes), "dimension")
            raise EvaluationError(f"Those are too many indices.\nThis array has {has}.")
        data, kept = self.data, []
        for axis, (index, (count, stride)) in enumerate(zip(indices, self.axes)):
            if isinstance(index, slice):
                places = range(count)[index]
                data += places.start * stride
                kept.append((len(places), places.step * stride))
            elif -count <= index < count:
                data += index % count * stride
            else:
                raise EvaluationError(
                    f"The index {index} is out of range.\n"
                    f"Axis {axis} of this array has {plural(count, 'item')}."
                )
        kept += self.axes[len(indices) :]
        data %= 2**64
        return Array(self.owner, self.info, data, kept) if kept else self._element(data)

    def _element(self, data: int) -> Any:
        heap = self.owner.heap
        scalar = Scalar(self.owner, self.info, data, [])
        word = heap.parts.element(self.owner.address, data).word
        if self.kind == "O":
            return heap.at(word) if word else None
        if self.kind in "SU":  # whose text is np.str_(LITERAL)
            return ast.literal_eval(scalar.text(True).partition("_")[2])
        return scalar

    def __bool__(self) -> bool:
        raise RefusedError("numpy.ndarray.__bool__", "Ask about one element, as in a[0].")

    def __eq__(self, other: object) -> bool:
        raise RefusedError("NumPy's comparison of arrays", "Compare one element, as in a[0] > 1.")

    __lt__ = __le__ = __gt__ = __ge__ = __eq__
    __hash__ = None  # type: ignore[assignment]


def adopt(value: Any) -> Any:
    """An Array or a Scalar in place of NumPy's own object. Any other value stays."""
    if not isinstance(value, Remote) or not value.heap.static_name(value.cls).startswith("numpy."):
        return value
    info = value.heap.parts.array(value.address)
    if info.form == ArrayForm.NONE:
        return value
    axes = [(info.axes[2 * axis], info.axes[2 * axis + 1]) for axis in range(info.dimensions)]
    return (Array if info.form == ArrayForm.NDARRAY else Scalar)(value, info, info.data, axes)


def plain(value: Any) -> Any:
    """This Python's number in place of a Scalar, for use as an index or a key."""
    found = adopt(value)
    return found.number() if isinstance(found, Scalar) else value
