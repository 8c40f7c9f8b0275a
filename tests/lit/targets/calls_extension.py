"""Calls the function of an extension that $FUNCTION names, for stepped.py."""

import importlib
import os

module, name = os.environ["FUNCTION"].split(".")
function = getattr(importlib.import_module(module), name)


def main():
    number = abs(-14)
    result = function(number) + 1
    try:
        function(None)
    except TypeError:
        return result
