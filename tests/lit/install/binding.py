# The binding's structs, struct formats, prototypes and constants agree with pyunwind.h.
# DEBUGGERS: gdb
import ctypes
import importlib
import pkgutil
import re
import struct
import sys

from harness import matrix
from harness.c_header import Header, Member

sys.path.insert(0, str(matrix.prefix() / "share/pyunwind"))
from pyunwind import binding
from pyunwind.binding import sampler, structs
from pyunwind.binding.library import Function

header = Header(matrix.prefix() / "include/pyunwind.h")
names = {
    f"{module.name}.{name}": value
    for module in pkgutil.walk_packages(binding.__path__, "pyunwind.binding.")
    for name, value in vars(importlib.import_module(module.name)).items()
}
CODES = {"l": "q", "L": "Q", "z": "P"}
# A format is named after its struct, but for these.
FORMAT_STRUCTS = {"task": "asyncio_task", "run_without_thread": "run", "span": "source_span"}
UNREAD_MEMBERS = {"run_without_thread": "thread"}


def kind_of(ctype):
    if issubclass(ctype, ctypes.Structure):
        return "other"
    code = getattr(ctype, "_type_", None)
    return CODES.get(code, code) if isinstance(code, str) else "P"


def members_of(name):
    """The binding takes each enum for an int, where the compiler makes it unsigned."""
    return {
        member: place._replace(kind="i")
        if header.declarations[name][member].split()[0] in header.enums and place.kind == "I"
        else place
        for member, place in header.members[name].items()
    }


def check_struct(cls):
    """Its struct is the one with the same members in the same order."""
    fields = {
        field: Member(getattr(cls, field).offset, ctypes.sizeof(ctype), kind_of(ctype))
        for field, ctype in cls._fields_
    }
    matches = [name for name, members in header.members.items() if list(members) == list(fields)]
    assert matches, f"No struct has the members of {cls}: {list(fields)}"
    measured = [(members_of(name), header.size(name)) for name in matches]
    assert (fields, ctypes.sizeof(cls)) in measured, (cls, fields, measured)


def check_format(word, layout):
    name = f"pyu_{FORMAT_STRUCTS.get(word, word)}"
    fields, so_far = [], ""
    for count, code in re.findall(r"(\d*)(\D)", layout):
        for _ in range(int(count or 1)):
            so_far += code
            size = struct.calcsize(code)
            if code != "x":
                fields.append(Member(struct.calcsize(so_far) - size, size, code))
    members = members_of(name)
    members.pop(UNREAD_MEMBERS.get(word), None)
    assert fields == list(members.values()), (name, layout, members)
    assert struct.calcsize(layout) == header.size(name), (name, layout)


def kind_in_c(declaration):
    word = declaration.replace("const ", "").split()[0]
    if "*" in declaration:
        return "P"
    kinds = {"void": None, "bool": "?", "uint32_t": "I", "uint64_t": "Q", "size_t": "Q"}
    return (
        "i"
        if word in header.enums
        else {**kinds, "int32_t": "i", "int64_t": "q", "double": "d"}[word]
    )


def check_prototype(prototype, declaration):
    result, parameters = re.fullmatch(r"(.*?)\(([^()]*)\);?", declaration, re.DOTALL).groups()
    expected = [kind_in_c(each) for each in (result, *parameters.split(",")) if each != "void"]
    found = [each and kind_of(each) for each in (prototype._restype_, *prototype._argtypes_)]
    assert found == expected, (declaration, found)


classes = [c for c in ctypes.Structure.__subclasses__() if c.__module__.startswith("pyunwind.")]
for cls in classes:
    check_struct(cls)
    owner = next(d for d in header.declarations.values() if list(d) == list(dict(cls._fields_)))
    for field, ctype in cls._fields_:
        if hasattr(ctype, "_argtypes_") and "(*" in owner[field]:
            check_prototype(ctype, owner[field].replace(f"(*{field})", field))

formats = {name: value for name, value in names.items() if name.endswith("_FORMAT")}
for name, layout in formats.items():
    check_format(name.rpartition(".")[2].removesuffix("_FORMAT").strip("_").lower(), layout)

functions = [value for value in names.values() if isinstance(value, Function)]
for function in functions:
    check_prototype(function._prototype, header.prototypes[function._name].removeprefix("PYU_API "))

for prefix, enumeration in (("PYU_", structs.Status), ("PYU_ENDING_", sampler.Ending)):
    for member in enumeration:
        assert header.values[prefix + member.name] == member, member
for name, value in names.items():
    constant = "PYU_" + name.rpartition(".")[2].lstrip("_")
    assert not isinstance(value, int) or header.values.get(constant, value) == value, name

assert len(classes) >= 18 and len(formats) >= 8 and len(functions) >= 39, len(functions)
