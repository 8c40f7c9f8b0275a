"""Finds a key in one of the target's dicts or sets."""

from __future__ import annotations

from typing import Any

from pyunwind.binding.object_parts import Part, hash_string
from pyunwind.expressions.heap import CONTAINERS, Heap, RefusedError, Remote, compare

_NONE_HASH = 0xFCA86420  # where NoneType has a hash of its own
_MOST_COMPARED = 1000  # keys, one by one, before a str is searched for by its text alone


class _Hashed:
    """Stands for an item in a tuple or a frozenset, whose hashes all versions compute alike."""

    def __init__(self, value: int) -> None:
        self._value = value

    def __hash__(self) -> int:
        return self._value


def _target_hash(heap: Heap, key: Any) -> int | None:
    """None if it cannot be told."""
    if key is None or key is ...:
        key = heap.builtin(repr(key))
    if isinstance(key, Remote):
        provider = key.provider("__hash__")
        if provider == "object":
            return key.address >> 4 if key.address % 16 == 0 else None
        if provider == "NoneType":
            return _NONE_HASH
        if not key.has_builtin("__eq__"):
            return None
        key = key.copy()
    if isinstance(key, (str, bytes)):
        secret = heap.hash_key()
        return hash_string(secret, key) if secret else None
    if isinstance(key, (tuple, frozenset)):
        hashes = [_target_hash(heap, item) for item in key]
        items = [_Hashed(each) for each in hashes if each is not None]
        return hash(type(key)(items)) if len(items) == len(hashes) else None
    is_nan = key != key
    return hash(key) if isinstance(key, (int, float, complex)) and not is_nan else None


def find_key(container: Remote, key: Any) -> Remote | None:
    """A dict's value for the key, or the equal member of a set."""
    heap, part = container.heap, CONTAINERS[container.kind]
    hash(key)  # raises if it is unhashable, or if its class has its own idea of equality
    hash_value = _target_hash(heap, key)
    if hash_value is not None:
        words = heap.parts.find_hash(container.address, part, hash_value)
    elif part is Part.DICT and _is_str(key) and container.length() > _MOST_COMPARED:
        text = key.copy() if isinstance(key, Remote) else key
        address = heap.parts.find_name(container.address, part, text)
        return heap.at(address) if address else None
    else:
        words = heap.parts.addresses(container.address, part)
    keys, values = (words[::2], words[1::2]) if part is Part.DICT else (words, words)
    if isinstance(key, Remote) and key.address in keys:
        return heap.at(values[keys.index(key.address)])
    refusal = None
    for address, value in zip(keys, values):
        try:
            if compare("eq", heap.at(address), key):
                return heap.at(value)
        except RefusedError as error:  # it matters only if no other key is equal
            refusal = error
    if refusal:
        raise refusal
    return None


def _is_str(key: Any) -> bool:
    return key.kind == "str" if isinstance(key, Remote) else isinstance(key, str)
