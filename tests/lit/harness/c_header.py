"""What a copy of pyunwind.h declares, as the C compiler measures it."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

_PRELUDE = r"""
#include <stdio.h>
#define KIND(x) _Generic((x), bool: "?", int32_t: "i", uint32_t: "I", int64_t: "q", \
    uint64_t: "Q", double: "d", default: __builtin_classify_type(x) == 5 ? "P" : "other")
#define MEMBER(s, m) printf("member %s %s %zu %zu %s\n", #s, #m, offsetof(s, m), \
    sizeof ((s *)0)->m, KIND(((s *)0)->m));
#define VALUE(name, x) printf("value %s %lld\n", name, (long long)(x));
"""


class Member(NamedTuple):
    offset: int
    size: int
    kind: str  # a code of `struct`; "P" for any pointer or array, "other" for a struct


class Header:
    def __init__(self, path):
        self.path = Path(path)
        text = re.sub(r"/\*.*?\*/", "", self.path.read_text(), flags=re.DOTALL)
        self.prototypes = {
            match[2]: match[0]
            for match in re.finditer(r"^PYU_API ([^(]*?)(\w+)\([^;]*;", text, re.MULTILINE)
        }
        self.enums = set(re.findall(r"typedef enum (\w+)", text))
        # From each struct to the name and the declaration of each member.
        self.declarations = {
            name: dict(_members(body))
            for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\} \1;", text, re.DOTALL)
        }
        assert len(self.declarations) == len(re.findall(r"\bstruct\b[^;]*?\{", text)), path
        constants = re.findall(r"(PYU_\w+) =", text) + re.findall(r"define (PYU_NO\w+)", text)
        self.members = {name: {} for name in self.declarations}
        self.values = {}  # of constants, and of "sizeof(NAME)"
        self._measure([*constants, *(f"sizeof({name})" for name in self.declarations)])

    def size(self, struct):
        return self.values[f"sizeof({struct})"]

    def compile(self, source, *flags):
        command = ["cc", "-std=c11", "-include", self.path, "-x", "c", "-", *flags]
        subprocess.run(command, input=source, text=True, check=True)

    def _measure(self, expressions):
        lines = [f'VALUE("{each}", {each})' for each in expressions]
        lines += [f"MEMBER({s}, {m})" for s, members in self.declarations.items() for m in members]
        self.compile(f"{_PRELUDE} int main(void) {{ {' '.join(lines)} }}", "-o", "measure")
        for line in subprocess.check_output("./measure", text=True).splitlines():
            what, *words = line.split()
            if what == "value":
                self.values[words[0]] = int(words[1])
            else:
                struct, name, offset, size, kind = words
                self.members[struct][name] = Member(int(offset), int(size), kind)


def _members(body):
    for declaration in map(str.strip, body.split(";")[:-1]):
        callback = re.search(r"\(\*(\w+)\)", declaration)
        names = [callback[1]] if callback else re.findall(r"(\w+)(?:\[\w+\])?(?:,|$)", declaration)
        assert names, declaration
        for name in names:
            yield name, declaration
