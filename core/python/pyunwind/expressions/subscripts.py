"""What containers answer: `x[i]`, `len(x)`, `i in x`, and their truth."""

from __future__ import annotations

from typing import Any

from pyunwind.binding.object_parts import Part
from pyunwind.expressions.arrays import Array, adopt, plain
from pyunwind.expressions.display import value_text
from pyunwind.expressions.heap import (
    CONTAINERS,
    COPIED,
    SEQUENCES,
    EvaluationError,
    RefusedError,
    Remote,
    copied,
    kind_of,
    type_name,
)
from pyunwind.expressions.keys import find_key
from pyunwind.text import plural

_BATCH = 1024  # items of a list that are searched at a time


def _is_deques(value: Any, method: str) -> bool:
    """Whether the value has that method from `collections.deque`."""
    if not isinstance(value, Remote) or value.provider(method) in (None, *COPIED):
        return False
    found, module = value.heap.definition(value.cls, method), value.heap.module("_collections")
    if found is None or module is None:
        return False
    return found[0] == value.heap.parts.find_name(module.address, Part.ATTRIBUTES, "deque")


def _deque_items(deque: Remote, first: int, count: int) -> list[Remote]:
    addresses = deque.heap.parts.addresses(deque.address, Part.SEQUENCE, first, count)
    return list(map(deque.heap.at, addresses))


def _stored_length(value: Any) -> int:
    """Of a container or a deque, whatever __len__ its class has."""
    if not isinstance(value, Remote):
        return len(value)
    return value.heap.parts.length(value.address, CONTAINERS.get(value.kind, Part.SEQUENCE))


def _position(index: Any, container: Any, count: int) -> int:
    position = as_index(index)
    if not -count <= position < count:
        raise EvaluationError(
            f"The index {value_text(position)} is out of range.\n"
            f"This {type_name(container)} has {plural(count, 'item')}."
        )
    return position % count


def length(value: Any) -> int:
    value = adopt(value)
    if not isinstance(value, Remote):
        return len(value)
    if _is_deques(value, "__len__"):
        return _stored_length(value)
    if not value.has_builtin("__len__"):
        raise TypeError(f"object of type {value.type_name!r} has no len()")
    return len(value.copy()) if value.kind == "range" else value.length()


def truth(value: Any) -> bool:
    value = adopt(value)
    if not isinstance(value, Remote):
        return bool(value)
    if _is_deques(value, "__bool__"):  # before 3.11
        return _stored_length(value) > 0
    if value.has_builtin("__bool__"):
        return bool(value.copy())
    return not value.defines("__len__") or length(value) > 0


def as_index(value: Any) -> int:
    value = plain(value)
    if kind_of(value) in ("int", "bool"):
        return int(copied(value))
    if isinstance(value, Remote) and value.defines("__index__"):
        raise value.refusal("__index__")
    raise TypeError(f"an index must be an integer, not {type_name(value)!r}")


def as_slice(value: slice) -> slice:
    bounds = value.start, value.stop, value.step
    return slice(*(None if kind_of(each) == "NoneType" else as_index(each) for each in bounds))


def _array_index(index: Any) -> int | slice:
    if isinstance(index, slice):
        return as_slice(index)
    if kind_of(plain(index)) != "int":  # to NumPy, a bool is a mask
        raise RefusedError("NumPy's advanced indexing", "Index with integers and slices.")
    return as_index(index)


def subscript(value: Any, index: Any) -> Any:
    if isinstance(array := adopt(value), Array):
        indices = copied(index) if kind_of(index) == "tuple" else [index]
        return array.pick(list(map(_array_index, indices)))
    if _is_deques(value, "__getitem__"):
        return _deque_items(value, _position(index, value, _stored_length(value)), 1)[0]
    if isinstance(value, Remote) and not value.has_builtin("__getitem__"):
        if value.kind == "type":
            raise RefusedError(f"{value.heap.class_name(value.address)}.__class_getitem__")
        raise TypeError(f"{value.type_name!r} object is not subscriptable")
    kind = kind_of(value)
    if kind == "dict":
        return _item_of_dict(value, plain(index))
    if kind not in (*SEQUENCES, "range"):
        raise TypeError(f"{kind!r} object is not subscriptable")
    if isinstance(index, Remote) and index.heap.static_name(index.cls) == "slice":
        index = slice(*(index.member(name) for name in ("start", "stop", "step")))
    if kind == "range":
        value = copied(value)
    if isinstance(index, slice):
        return _slice_of(value, as_slice(index))
    position = _position(index, value, _stored_length(value))
    return value.stretch(position, 1)[0] if isinstance(value, Remote) else value[position]


def _slice_of(value: Any, chosen: slice) -> Any:
    if not isinstance(value, Remote):
        return value[chosen]
    places = range(value.length())[chosen]
    if not places:
        return value.stretch(0, 0)
    low, high = sorted((places[0], places[-1]))
    return value.stretch(low, high - low + 1)[:: places.step]


def _item_of_dict(value: Any, key: Any) -> Any:
    if isinstance(key, slice):  # which only some versions can hash
        raise RefusedError("slice.__hash__", "A dict has no slices; give a key.")
    if not isinstance(value, Remote):
        if key in value:
            return value[key]
    elif (found := find_key(value, key)) is not None:
        return found
    elif value.defines("__missing__"):
        raise RefusedError(
            f"{value.type_name}.__missing__", f"The dict has no key {value_text(key)}."
        )
    raise EvaluationError(
        f"The dict has no key {value_text(key)}.\n"
        f"It has {plural(_stored_length(value), 'key')}; --full shows them all."
    )


def contains(container: Any, item: Any) -> bool:
    if isinstance(container, Array):
        raise RefusedError("numpy.ndarray.__contains__", "Compare one element, as in a[0] == 1.")
    item = adopt(item) if kind_of(container) in ("list", "tuple") else plain(item)
    if _is_deques(container, "__contains__"):
        return item in _deque_items(container, 0, _stored_length(container))
    kind = kind_of(container)
    if isinstance(container, Remote) and not container.has_builtin("__contains__"):
        for method in ("__iter__", "__getitem__"):
            if container.defines(method):
                raise container.refusal(method)
        raise TypeError(f"argument of type {container.type_name!r} is not iterable")
    if kind in ("set", "frozenset") and kind_of(item) == "set":
        item = frozenset(copied(item))
    if kind in ("dict", "set", "frozenset") and isinstance(container, Remote):
        return find_key(container, item) is not None
    if kind in ("tuple", "list") and isinstance(container, Remote):
        starts = range(0, container.length(), _BATCH)
        return any(item in container.stretch(start, _BATCH) for start in starts)
    if kind in ("str", "bytes", "bytearray", "range") and isinstance(item, Remote):
        if kind == "range":
            item.has_builtin("__eq__")
        item = item.copy()
        if isinstance(item, Remote) and kind != "range":
            if kind != "str":  # it may be a buffer, or have __index__
                raise RefusedError(f"code of {item.type_name}")
            raise TypeError(f"only a str can be in a str, not {item.type_name!r}")
    if kind == "range" and not isinstance(item, int):  # which would be compared with each number
        is_whole = isinstance(item, (float, complex)) and not item.imag and item.real.is_integer()
        return is_whole and int(item.real) in copied(container)
    return item in copied(container)
