"""Arithmetic, identity, `type()` and `isinstance()`."""

from __future__ import annotations

import operator
from typing import Any

from pyunwind.expressions.attribute_lookup import attribute
from pyunwind.expressions.heap import (
    COPIED,
    SINGLETONS,
    Derived,
    EvaluationError,
    Heap,
    RefusedError,
    Remote,
    copied,
    kind_of,
    type_name,
)

_NUMBERS = ("bool", "int", "float", "complex")
_MOST_BITS = 1 << 20  # of a result, since the debugger cannot be interrupted while it computes one


def _number(value: Any, method: str) -> Any:
    if isinstance(value, Derived):  # NumPy wraps and rounds by rules that change with its version
        raise RefusedError(f"{value.type_name()}.{method}", "Show each operand by itself.")
    if isinstance(value, Remote):
        value.has_builtin(method)
    if kind_of(value) not in _NUMBERS:
        raise EvaluationError(
            f"Arithmetic works on numbers only, not on {type_name(value)!r}.\n"
            "Show each operand by itself."
        )
    return copied(value)


def unary(name: str, value: Any) -> Any:
    return getattr(operator, name)(_number(value, f"__{name}__"))


def binary(name: str, left: Any, right: Any) -> Any:
    """`name` is that of the special method, without underscores."""
    left, right = _number(left, f"__{name}__"), _number(right, f"__r{name}__")
    if isinstance(left, int) and isinstance(right, int):
        bits = {"pow": (left.bit_length() - 1) * right, "lshift": right}.get(name, 0)
        if left and right > 0 and bits > _MOST_BITS:
            raise OverflowError("the result is too large to compute")
    return getattr(operator, f"__{name}__")(left, right)


def is_same(left: Any, right: Any) -> bool:
    if isinstance(left, Remote) and isinstance(right, Remote):
        return left is right
    if kind_of(left) != kind_of(right):
        return False
    if kind_of(left) in (*SINGLETONS, "bool"):
        return copied(left) is copied(right)
    raise EvaluationError(
        "`is` cannot tell of a value that the expression itself makes.\nCompare with `==`."
    )


def class_of(heap: Heap, value: Any) -> Remote:
    if isinstance(value, Derived):
        raise EvaluationError(
            f"That is a {value.type_name()}, but no object in the target.\nShow the value itself."
        )
    if isinstance(value, Remote):
        return heap.at(value.cls)
    if kind_of(value) in SINGLETONS:
        return class_of(heap, heap.builtin(repr(value)))
    cls = heap.builtin(kind_of(value))
    if cls.kind != "type" or heap.static_name(cls.address) not in (*COPIED, "slice"):
        raise EvaluationError(
            f"The program has replaced the built-in `{kind_of(value)}`.\n"
            "Ask about one of its objects."
        )
    return cls


def is_instance(heap: Heap, value: Any, classes: Any) -> bool:
    if kind_of(classes) == "tuple":
        return any(is_instance(heap, value, each) for each in copied(classes))
    cls = class_of(heap, value)
    if cls is classes:
        return True
    if not isinstance(classes, Remote) or classes.provider("__instancecheck__") is None:
        if type_name(classes).endswith(("UnionType", "Union")):
            raise RefusedError("the union's own check", "Give a tuple of classes.")
        raise TypeError("the second argument of isinstance() must be a class or a tuple of them")
    if classes.provider("__instancecheck__") != "type":
        raise classes.refusal("__instancecheck__")
    if classes.address in heap.facts(cls.address).mro:
        return True
    # A proxy or a mock can claim another class.
    claimed = attribute(value, "__class__") if isinstance(value, Remote) else cls
    return kind_of(claimed) == "type" and classes.address in heap.facts(claimed.address).mro
