"""--native, which py-stack and py-sample share."""

from __future__ import annotations

import argparse

from pyunwind.errors import CommandError


def add_native_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--native", action="store_true", help="show C frames along with the Python frames")
    add(
        "--plumbing",
        action="store_true",
        help="with --native, also show the interpreter's own frames",
    )


def check_native_options(options: argparse.Namespace) -> None:
    if options.plumbing and not options.native:
        raise CommandError("--plumbing works only with --native.\nAdd --native.")
    if options.native and getattr(options, "stopping", None) == "nonblocking":
        raise CommandError(
            "--native must stop the target for each tick, and --nonblocking never stops it.\n"
            "Leave out one of them."
        )
