"""The options that serve a core from another machine."""

from __future__ import annotations

import argparse
import os


def _folder(word: str) -> str:
    path = os.path.expanduser(word)
    if not os.path.isdir(path):
        raise argparse.ArgumentTypeError(f"{word!r} is not a folder")
    return os.path.abspath(path)


def _rule(word: str) -> tuple[str, str]:
    old, _, new = word.partition("=")
    if not old or not new:
        raise argparse.ArgumentTypeError(f"{word!r} is not OLD=NEW")
    return old, os.path.abspath(os.path.expanduser(new))


def add_core_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--sysroot", type=_folder, metavar="DIR", help="a copy of the files of the core's machine")
    add(
        "--source-map",
        type=_rule,
        action="append",
        default=[],
        metavar="OLD=NEW",
        help="read source files under the folder OLD from NEW; may be repeated",
    )
