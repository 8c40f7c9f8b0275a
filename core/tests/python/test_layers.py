"""The code keeps to the diagram of docs/internals.md."""

import ast
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PACKAGE = "core/python/pyunwind"
C_SOURCES = "core/src"


def drawn_layers(folder):
    """The highest comes first."""
    page = (ROOT / "docs/internals.md").read_text(encoding="utf-8")
    [rows] = re.findall(rf"^{folder}.*\n((?:    .*\n)+)", page, re.MULTILINE)
    return [row.split()[0] for row in rows.splitlines()]


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def python_layer(name):
    return name if (ROOT / PACKAGE / name).is_dir() else "*.py"


def python_uses():
    for path in (ROOT / PACKAGE).rglob("*.py"):
        layer = python_layer(path.relative_to(ROOT / PACKAGE).parts[0])
        names = imported_names(path)
        yield path, layer, [python_layer(name[1]) for name in names if name[0] == "pyunwind"]


def c_uses():
    for path in (ROOT / C_SOURCES).glob("*/*"):
        included = re.findall(r'#include "(\w+)/', path.read_text(encoding="utf-8"))
        yield path, path.parent.name, included


class LayersTest(unittest.TestCase):
    def assert_uses_only_lower_layers(self, folder, uses):
        layers, uses = drawn_layers(folder), list(uses)
        self.assertEqual({layer for _, layer, _ in uses}, set(layers))
        upward = [
            f"{path} uses {other}"
            for path, layer, used in uses
            for other in used
            if layers.index(other) < layers.index(layer)
        ]
        self.assertEqual(upward, [])

    def test_python(self):
        self.assert_uses_only_lower_layers(PACKAGE, python_uses())

    def test_c(self):
        self.assert_uses_only_lower_layers(C_SOURCES, c_uses())

    def test_the_shared_python_imports_no_debugger(self):
        files = (ROOT / PACKAGE).rglob("*.py")
        modules = {name[0] for path in files for name in imported_names(path)}
        self.assertIn("ctypes", modules)
        self.assertEqual([name for name in modules if "gdb" in name or "lldb" in name], [])
