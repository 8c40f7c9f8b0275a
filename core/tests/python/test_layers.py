"""Each layer uses only those below it, and only an adapter knows its debugger."""

import ast
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
CORE = ROOT / "core/python/pyunwind"

# The highest comes first. "*.py" is the files at the top of the package.
PYTHON_LAYERS = (
    "commands breakpoints formats views sampling stepping session expressions threads binding"
    " profiles system *.py"
)
C_LAYERS = "sampler profile analysis unwind discovery repr objects layout target base"

# What each part may import, of the project and the debuggers.
IMPORTS = {
    "core/python": {"pyunwind"},
    "launcher": {"pyunwind", "pyunwind_launcher"},
    "gdb-plugin": {"pyunwind", "pyunwind_gdb_plugin", "gdb"},
    "lldb-plugin": {"pyunwind", "pyunwind_lldb_plugin", "lldb"},
}
# An adapter supplies a target. It neither calls the library nor presents what that reads.
CLOSED_TO_PLUGINS = {"binding", "formats", "profiles", "threads", "views"}


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def python_layer(name):
    is_interface = name == "traps"  # like debugger.py, which hands them out
    return name if (CORE / name).is_dir() and not is_interface else "*.py"


def core_layers_used(path):
    return {python_layer(name[1]) for name in imported_names(path) if name[0] == "pyunwind"}


def python_uses():
    for path in CORE.rglob("*.py"):
        yield path, python_layer(path.relative_to(CORE).parts[0]), core_layers_used(path)


def c_uses():
    for path in (ROOT / "core/src").glob("*/*"):
        included = re.findall(r'#include "(\w+)/', path.read_text(encoding="utf-8"))
        yield path, path.parent.name, included


class LayersTest(unittest.TestCase):
    def assert_uses_only_lower_layers(self, layers, uses):
        layers, uses = layers.split(), list(uses)
        self.assertEqual({layer for _, layer, _ in uses}, set(layers))
        upward = [
            f"{path} uses {other}"
            for path, layer, used in uses
            for other in used
            if layers.index(other) < layers.index(layer)
        ]
        self.assertEqual(upward, [])

    def test_python(self):
        self.assert_uses_only_lower_layers(PYTHON_LAYERS, python_uses())

    def test_c(self):
        self.assert_uses_only_lower_layers(C_LAYERS, c_uses())

    def test_each_part_imports_only_what_it_may(self):
        for part, allowed in IMPORTS.items():
            found = {
                name[0]
                for path in (ROOT / part).rglob("*.py")
                for name in imported_names(path)
                if name[0].startswith(("pyunwind", "gdb", "lldb"))
                # The launcher runs this one file of each plugin, inside the debugger.
                and (path.name, name[0]) != ("backend.py", "pyunwind_launcher")
            }
            with self.subTest(part):
                self.assertEqual(found, allowed)

    def test_the_plugins_leave_reading_and_presenting_to_the_core(self):
        used = {layer for path in ROOT.glob("*-plugin/**/*.py") for layer in core_layers_used(path)}
        self.assertIn("commands", used)
        self.assertEqual(used & CLOSED_TO_PLUGINS, set())

    def test_no_two_modules_of_the_core_and_the_launcher_share_a_name(self):
        paths = [*CORE.rglob("[!_]*.py"), *(ROOT / "launcher").rglob("[!_]*.py")]
        names = [path.name for path in paths]
        self.assertEqual({name for name in names if names.count(name) > 1}, set())
