"""`x.name`, by Python's own rules, for attributes that are stored and not computed."""

from __future__ import annotations

import difflib
from typing import Any, Iterable

from pyunwind.binding.object_parts import Field, MemberKind, Part, UnreadableError
from pyunwind.expressions.arrays import Array, adopt
from pyunwind.expressions.heap import (
    Derived,
    EvaluationError,
    Heap,
    RefusedError,
    Remote,
    type_name,
)

_MOST_NAMES = 10_000
# Descriptors of built-in types that only hand out a field. An empty one stands for None.
_FIELDS = {
    ("object", "__class__"): Field.TYPE,
    ("type", "__bases__"): Field.BASES,
    ("BaseException", "args"): Field.ARGS,
    ("BaseException", "__cause__"): Field.CAUSE,
    ("BaseException", "__context__"): Field.CONTEXT,
    ("BaseException", "__traceback__"): Field.TRACEBACK,
    ("function", "__name__"): Field.FUNCTION_NAME,
    ("function", "__qualname__"): Field.FUNCTION_QUALIFIED_NAME,
    ("function", "__defaults__"): Field.DEFAULTS,
    ("cell", "cell_contents"): Field.CELL_CONTENTS,
}
_NUMBER_PARTS = ("real", "imag")


def names_in(heap: Heap, address: int, part: Part) -> list[str]:
    """Those that can be read."""
    names = []
    for key, value in heap.parts.pairs(address, part)[0][:_MOST_NAMES]:
        try:
            names += [heap.parts.text(key, Part.STR, 0, 200)] if value else []
        except UnreadableError:
            continue
    return names


def attribute_names(value: Remote) -> list[str]:
    heap = value.heap
    is_class = value.kind == "type"
    names = [] if is_class else names_in(heap, value.address, Part.ATTRIBUTES)
    for base in heap.facts(value.address if is_class else value.cls).mro:
        names += names_in(heap, base, Part.CLASS_DICT)
    return names


def suggestion(name: str, names: Iterable[str]) -> str | None:
    close = difflib.get_close_matches(name, list(names), 1)
    return f"Did you mean `{close[0]}`?" if close else None


def attribute(value: Any, name: str) -> Any:
    if name in ("shape", "ndim", "size", "dtype") and isinstance(array := adopt(value), Array):
        return array.attributes()[name]
    if isinstance(value, Derived):
        raise RefusedError(f"code of {value.type_name()}", "Leave the attribute out.")
    if not isinstance(value, Remote):
        if isinstance(value, (int, float, complex)) and name in _NUMBER_PARTS:
            return getattr(value, name)
        if hasattr(value, name):
            raise RefusedError(f"{type_name(value)}.{name}", "Leave the attribute out.")
        raise AttributeError(f"{type_name(value)!r} object has no attribute {name!r}")
    heap = value.heap
    _check_getter(value)
    in_class = heap.definition(value.cls, name)
    if in_class and _is_data_descriptor(heap.at(in_class[1])):
        return _through_descriptor(value, name, *in_class)
    if value.kind == "type":
        if own := heap.definition(value.address, name):
            return _from_class_itself(heap.at(own[1]), name, own[0])
    elif stored := heap.parts.find_name(value.address, Part.ATTRIBUTES, name):
        return heap.at(stored)
    if in_class:
        found = heap.at(in_class[1])
        return _through_descriptor(value, name, *in_class) if found.defines("__get__") else found
    raise _missing(value, name)


def _check_getter(value: Remote) -> None:
    """Many C types have a __getattribute__ of their own that is just `object`'s."""
    heap = value.heap
    owner, _ = heap.definition(value.cls, "__getattribute__") or (value.cls, 0)
    usual = heap.facts(heap.facts(value.cls).mro[-1]).getter
    is_known = heap.static_name(owner) in ("type", "module", "method")
    if heap.facts(owner).getter != usual and not is_known:
        raise value.refusal("__getattribute__")


def _is_data_descriptor(found: Remote) -> bool:
    return found.defines("__get__") and (found.defines("__set__") or found.defines("__delete__"))


def _is_like(descriptor: Remote, name: str) -> bool:
    """Whether it is of the same type as that attribute of `type`. A core may lack types' names."""
    heap = descriptor.heap
    metaclass = heap.at(heap.facts(descriptor.cls).mro[-1]).cls
    example = heap.definition(metaclass, name)
    return example is not None and heap.at(example[1]).cls == descriptor.cls


def _is_tuple_field(descriptor: Remote) -> bool:
    heap = descriptor.heap
    module = heap.module("_collections")
    address = module.address if module else 0
    if descriptor.cls == heap.parts.find_name(address, Part.ATTRIBUTES, "_tuplegetter"):
        return True
    return heap.static_name(descriptor.cls).endswith("collections._tuplegetter")


def _from_class_itself(found: Remote, name: str, owner: int) -> Any:
    provider = found.provider("__get__")
    if provider == "staticmethod":
        return found.member("__func__")
    gives_itself = provider in (None, "function", "property") or _is_tuple_field(found)
    if gives_itself or any(_is_like(found, each) for each in ("__base__", "__name__", "mro")):
        return found
    raise RefusedError(f"the {found.type_name} {found.heap.class_name(owner)}.{name}")


def _through_descriptor(value: Remote, name: str, owner: int, address: int) -> Any:
    heap = value.heap
    descriptor, key = heap.at(address), (heap.static_name(owner), name)
    if key in _FIELDS:
        word = heap.parts.field(value.address, _FIELDS[key])
        if not word and name == "cell_contents":
            raise ValueError("the cell is empty")
        return heap.at(word) if word else None
    if key[0] == "type" and name in ("__name__", "__qualname__", "__mro__", "__module__"):
        return _about_class(value, name)
    if key[0] in ("int", "float") and name in _NUMBER_PARTS:
        return getattr(value.copy(), name)
    if _is_like(descriptor, "__base__"):
        return _member(value, name, descriptor)
    if name == "__dict__" and value.kind != "type" and _is_like(descriptor, "__name__"):
        words = list(map(heap.at, heap.parts.addresses(value.address, Part.ATTRIBUTES)))
        return dict(zip(words[::2], words[1::2]))
    if descriptor.provider("__get__") == "staticmethod":
        return descriptor.member("__func__")
    if value.kind == "tuple" and _is_tuple_field(descriptor):
        return value.stretch(heap.parts.field(address, Field.TUPLE_INDEX), 1)[0]
    raise _computed(value, name, owner, descriptor)


def _about_class(cls: Remote, name: str) -> Any:
    heap = cls.heap
    if name == "__mro__":
        return tuple(map(heap.at, heap.facts(cls.address).mro))
    if static_name := heap.static_name(cls.address):
        if static_name.startswith("<"):
            raise UnreadableError("the class's name cannot be read", "Load the core's binaries.")
        module, _, last = static_name.rpartition(".")
        return module or "builtins" if name == "__module__" else last
    if name != "__module__":
        return heap.parts.text(
            cls.address, Part.NAME if name == "__name__" else Part.QUALIFIED_NAME
        )
    if stored := heap.parts.find_name(cls.address, Part.CLASS_DICT, name):
        return heap.at(stored)
    raise _missing(cls, name)


def _member(value: Remote, name: str, descriptor: Remote) -> Any:
    member = value.heap.parts.member(descriptor.address, value.address)
    if member.kind == MemberKind.UNKNOWN:
        raise RefusedError(f"the C code behind {value.type_name}.{name}")
    if member.kind not in (MemberKind.OBJECT, MemberKind.OBJECT_OR_NONE):
        return member.number()
    if member.bits:
        return value.heap.at(member.bits)
    if member.kind == MemberKind.OBJECT_OR_NONE:
        return None
    if value.defines("__getattr__"):
        raise value.refusal("__getattr__")
    raise EvaluationError(
        f"The slot `{name}` of this {value.type_name} is not set.\n"
        "Show the object to see the others."
    )


def _computed(value: Remote, name: str, owner: int, descriptor: Remote) -> EvaluationError:
    heap = value.heap
    whole_name = f"{heap.class_name(owner)}.{name}"
    if descriptor.defines("__call__") or descriptor.provider("__get__") == "classmethod":
        return EvaluationError(
            f"{whole_name} is a method, and pyunwind runs no code in the target.\n"
            "Show the object itself to see what it stores."
        )
    names = set(attribute_names(value))
    stored = next((each for each in (f"_{name}", f"_{name}_") if each in names), None)
    if value.kind != "type" and name in names_in(heap, value.address, Part.ATTRIBUTES):
        stored = f"__dict__[{name!r}]"  # as Werkzeug's cached_property keeps it
    noun = "C getter" if _is_like(descriptor, "__name__") else descriptor.type_name
    return RefusedError(f"the {noun} {whole_name}", f"Try `.{stored}`." if stored else "")


def _missing(value: Remote, name: str) -> EvaluationError:
    heap = value.heap
    names = attribute_names(value)
    mangled = [each for each in names if name.startswith("__") and each.endswith(name)]
    hint = suggestion(mangled[0] if mangled else name, names)
    if value.defines("__getattr__") or (value.kind == "module" and "__getattr__" in names):
        return RefusedError(
            f"{value.type_name}.__getattr__", f"The object stores no `{name}`. {hint or ''}".strip()
        )
    if heap.static_name(value.cls) == "method":
        return RefusedError("method.__getattribute__", f"Try `.__func__.{name}`.")
    subject = f"This {value.type_name}"
    if value.kind == "type":
        subject = f"The class {heap.class_name(value.address)}"
    return EvaluationError(
        f"{subject} has no attribute `{name}`.\n{hint or 'Show it to see what it stores.'}"
    )
