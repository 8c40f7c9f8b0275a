"""The target's objects and classes, as an expression sees them.

A value is a `Remote`, or one of this Python's own numbers, strings and containers, which may hold
`Remote`s. A `Remote` compares and hashes as its object does, so this Python's operators give the
target's answers. Where that would take a method that the object's class overrides, it raises.
"""

from __future__ import annotations

import abc
import operator
import weakref
from functools import cached_property
from typing import Any, Callable

from pyunwind.binding.inspector import Inspector
from pyunwind.binding.object_parts import ALL, Field, HashKey, ObjectParts, Part, UnreadableError
from pyunwind.binding.runtime import Runtime
from pyunwind.errors import CommandError

# The built-in types that have a like in this Python, and how each is read.
SEQUENCES = {
    "str": Part.STR,
    "bytes": Part.BYTES,
    "bytearray": Part.BYTEARRAY,
    "tuple": Part.SEQUENCE,
    "list": Part.SEQUENCE,
}
CONTAINERS = {**SEQUENCES, "dict": Part.DICT, "set": Part.SET, "frozenset": Part.SET}
SINGLETONS = {"NoneType": None, "ellipsis": ...}
COPIED = {*CONTAINERS, *SINGLETONS, "bool", "int", "float", "complex", "range"}
_KINDS = {*COPIED, "type", "module"}
_MOST_BASES = 1000
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}


class EvaluationError(CommandError):
    """An expression has no value, or none that can be had without running code."""


class RefusedError(EvaluationError):
    def __init__(self, code: str, next_step: str = "") -> None:
        super().__init__(
            f"That needs {code} to run, and pyunwind runs no code in the target.\n"
            + (next_step or "Show the object itself to see what it stores.")
        )


class _ClassFacts:
    """What has been read of one class."""

    def __init__(self, is_static: bool, getter: int, mro: list[int]) -> None:
        self.is_static, self.getter, self.mro = is_static, getter, mro
        self.name: str | None = None
        self.kind: str | None = None
        self.definitions: dict[str, tuple[int, int] | None] = {}


class _Lasting:
    """What holds for as long as the runtime does. It makes later evaluations cheap."""

    def __init__(self) -> None:
        self.classes: dict[int, _ClassFacts] = {}  # the static ones
        self.hash_keys: list[HashKey | None] = []  # one, once it has been looked for


_lasting: weakref.WeakKeyDictionary[Runtime, _Lasting] = weakref.WeakKeyDictionary()


class Heap:
    """Valid as long as the inspector. `thread` is a handle, and chooses the interpreter."""

    def __init__(self, inspector: Inspector, thread: int | None) -> None:
        self.parts = ObjectParts(inspector)
        self._thread = thread
        self._lasting = _lasting.setdefault(inspector.runtime, _Lasting())
        self._classes: dict[int, _ClassFacts] = {}
        self._objects: weakref.WeakValueDictionary[int, Remote] = weakref.WeakValueDictionary()

    def at(self, address: int) -> Remote:
        """One for each address, since containers test identity before equality."""
        found = self._objects.get(address)
        if found is None:
            found = self._objects[address] = Remote(self, address)
        return found

    def module(self, name: str) -> Remote | None:
        address = self.parts.find_module(self._thread, name)
        return self.at(address) if address else None

    def builtin(self, name: str) -> Remote:
        module = self.module("builtins")
        address = self.parts.find_name(module.address if module else 0, Part.ATTRIBUTES, name)
        if not address:
            raise UnreadableError(f"the built-in `{name}` is missing", "Python may be exiting.")
        return self.at(address)

    def hash_key(self) -> HashKey | None:
        if not self._lasting.hash_keys:
            self._lasting.hash_keys.append(self.parts.find_hash_key())
        return self._lasting.hash_keys[0]

    def facts(self, cls: int) -> _ClassFacts:
        facts = self._lasting.classes.get(cls) or self._classes.get(cls)
        if facts is None:
            info = self.parts.class_info(cls)
            mro = self.parts.addresses(info.mro, Part.SEQUENCE, 0, _MOST_BASES)
            if not mro:
                raise UnreadableError(f"the class at {cls:#x} has no bases")
            facts = _ClassFacts(info.is_static, info.getter, mro)
            (self._lasting.classes if info.is_static else self._classes)[cls] = facts
        return facts

    def class_name(self, cls: int) -> str:
        facts = self.facts(cls)
        if facts.name is None:
            facts.name = self.parts.text(cls, Part.QUALIFIED_NAME, 0, 200)
        return facts.name

    def static_name(self, cls: int) -> str:
        """Empty for a class that was made at run time, since that can take any name."""
        return self.class_name(cls) if self.facts(cls).is_static else ""

    def kind(self, cls: int) -> str:
        """The built-in type whose layout its instances have, or `object`."""
        facts = self.facts(cls)
        if facts.kind is None:
            facts.kind = next(
                filter(_KINDS.__contains__, map(self.static_name, facts.mro)), "object"
            )
        return facts.kind

    def definition(self, cls: int, name: str) -> tuple[int, int] | None:
        """The first class of the MRO that defines the name, and what it is there."""
        facts = self.facts(cls)
        if name not in facts.definitions:
            found = (
                (base, self.parts.find_name(base, Part.CLASS_DICT, name)) for base in facts.mro
            )
            facts.definitions[name] = next((pair for pair in found if pair[1]), None)
        return facts.definitions[name]


def _comparison(name: str) -> Callable[[Remote, Any], Any]:
    return lambda self, other: compare(name, self, other)


class Remote:
    """An object in the target."""

    def __init__(self, heap: Heap, address: int) -> None:
        self.heap, self.address = heap, address

    @cached_property
    def cls(self) -> int:
        cls = self.heap.parts.field(self.address, Field.TYPE)
        try:
            self.heap.facts(cls)
        except UnreadableError as error:
            raise UnreadableError(f"no object is at {self.address:#x}: {error.reason}") from None
        return cls

    @property
    def kind(self) -> str:
        return self.heap.kind(self.cls)

    @property
    def type_name(self) -> str:
        return self.heap.class_name(self.cls)

    def defines(self, method: str) -> bool:
        return self.heap.definition(self.cls, method) is not None

    def provider(self, method: str) -> str | None:
        """The name of the static type that supplies a method; empty if another class does."""
        found = self.heap.definition(self.cls, method)
        return self.heap.static_name(found[0]) if found else None

    def refusal(self, method: str) -> RefusedError:
        owner, _ = self.heap.definition(self.cls, method) or (self.cls, 0)
        return RefusedError(f"{self.heap.class_name(owner)}.{method}")

    def has_builtin(self, method: str) -> bool:
        """False if it lacks the method. Raises if the method is not that of a copied type."""
        provider = self.provider(method)
        if provider in COPIED:
            return True
        if provider in (None, "object"):
            return False
        raise self.refusal(method)

    def length(self) -> int:
        return self.heap.parts.length(self.address, CONTAINERS[self.kind])

    def stretch(self, first: int = 0, count: int = ALL) -> Any:
        """Part of a sequence, as this Python's type of the same name."""
        parts, kind = self.heap.parts, self.kind
        if kind == "str":
            return parts.text(self.address, Part.STR, first, count)
        if kind in ("bytes", "bytearray"):
            data = parts.read(self.address, SEQUENCES[kind], first, count)
            return data if kind == "bytes" else bytearray(data)
        items = map(self.heap.at, parts.addresses(self.address, Part.SEQUENCE, first, count))
        return tuple(items) if kind == "tuple" else list(items)

    def copy(self) -> Any:
        """A shallow one, of the built-in type under its class. Itself if there is no such type."""
        parts, kind, address = self.heap.parts, self.kind, self.address
        if kind in ("int", "bool"):
            number = parts.integer(address)
            return number if kind == "int" else bool(number)
        if kind in ("float", "complex"):
            doubles = parts.doubles(address, Part[kind.upper()])
            return doubles[0] if kind == "float" else complex(doubles[0], doubles[1])
        if kind in SEQUENCES:
            return self.stretch()
        if kind in CONTAINERS:
            items = list(map(self.heap.at, parts.addresses(address, CONTAINERS[kind])))
            if kind == "dict":
                return dict(zip(items[::2], items[1::2]))
            return set(items) if kind == "set" else frozenset(items)
        if kind == "range":
            bounds = (self.member(name).address for name in ("start", "stop", "step"))
            return range(*map(parts.integer, bounds))
        return SINGLETONS.get(kind, self)

    def member(self, name: str) -> Remote:
        """One that its static type declares, and that always holds an object."""
        _, descriptor = self.heap.definition(self.cls, name) or (0, 0)
        return self.heap.at(self.heap.parts.member(descriptor, self.address).bits)

    def __hash__(self) -> int:
        """In this Python. An object that equals only itself may hash in any way."""
        if self.has_builtin("__eq__") and self.has_builtin("__hash__"):
            return hash(self.copy())
        return hash(SINGLETONS.get(self.kind, self.address))

    __eq__, __ne__ = _comparison("eq"), _comparison("ne")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("lt", "le", "gt", "ge"))


class Derived(abc.ABC):
    """A value that lies in the target but is no object there, such as an element of an array."""

    @abc.abstractmethod
    def type_name(self) -> str: ...

    @abc.abstractmethod
    def text(self, in_full: bool) -> str: ...


def type_name(value: Any) -> str:
    if isinstance(value, Derived):
        return value.type_name()
    return value.type_name if isinstance(value, Remote) else type(value).__name__


def kind_of(value: Any) -> str:
    if isinstance(value, Derived):
        return "object"
    return value.kind if isinstance(value, Remote) else type(value).__name__


def copied(value: Any) -> Any:
    return value.copy() if isinstance(value, Remote) else value


def _compares_as_builtin(value: Any, name: str) -> bool:
    if not isinstance(value, Remote):
        return True
    # `object.__ne__` calls `__eq__`.
    return value.has_builtin(f"__{name}__") or (name == "ne" and value.has_builtin("__eq__"))


def compare(name: str, left: Any, right: Any) -> Any:
    """`name` is that of a function in `operator`."""
    if isinstance(left, Derived):
        return getattr(left, f"__{name}__")(right)
    if isinstance(right, Derived):
        return getattr(right, f"__{_MIRRORED[name]}__")(left)
    known = _compares_as_builtin(left, name), _compares_as_builtin(right, _MIRRORED[name])
    if name not in ("eq", "ne"):
        if not all(known):
            raise TypeError(f"{type_name(left)!r} and {type_name(right)!r} have no order")
    elif not all(known):
        is_singleton = kind_of(left) == kind_of(right) in SINGLETONS
        return (left is right or is_singleton) == (name == "eq")
    elif _length_or_none(left) != _length_or_none(right):  # spares reading a large container
        return name == "ne"
    return getattr(operator, name)(copied(left), copied(right))


def _length_or_none(value: Any) -> int | None:
    if kind_of(value) not in CONTAINERS:
        return None
    return value.length() if isinstance(value, Remote) else len(value)
