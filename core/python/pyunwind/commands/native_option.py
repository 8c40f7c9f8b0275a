"""--native, which py-stack and py-sample share."""

from __future__ import annotations

import argparse

from pyunwind.errors import CommandError


def add_native_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--native", action="store_true", help="put C frames among the Python frames")
    add("--plumbing", action="store_true", help="with --native, keep the interpreter's own calls")


def check_native_options(options: argparse.Namespace) -> None:
    if options.plumbing and not options.native:
        raise CommandError("--plumbing is about native frames.\nAdd --native.")
    if options.native and getattr(options, "stopping", None) == "nonblocking":
        raise CommandError(
            "--native needs a stop for each tick, which --nonblocking forbids.\n"
            "Leave out one of them."
        )
