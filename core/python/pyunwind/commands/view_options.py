"""The options that choose a view of a profile, for py-sample and py-profile."""

from __future__ import annotations

import argparse
import contextlib

from pyunwind.commands.command import positive_integer
from pyunwind.debugger import Console
from pyunwind.errors import CommandError
from pyunwind.profiles.costs import sample_count
from pyunwind.profiles.idle_threads import split_idle, unsplit
from pyunwind.profiles.profile_data import Profile
from pyunwind.system.origin import Origin
from pyunwind.system.sources import Sources
from pyunwind.views.call_tree import tree_lines
from pyunwind.views.function_lines import function_lines
from pyunwind.views.hottest import ROWS, table_lines
from pyunwind.views.idle_text import idle_lines
from pyunwind.views.page import Page


def add_view_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--sort", choices=("self", "total"), help="the column to sort by (default self)")
    add("--limit", type=positive_integer, metavar="ROWS", help="show only the hottest rows")
    view = parser.add_mutually_exclusive_group().add_argument
    view("--tree", action="store_true", help="show the call tree, outermost call first")
    view("--lines", metavar="FUNCTION", help="show time by line in NAME or FILE:NAME")
    add("--idle", action="store_true", help="count the threads that only waited in the shares")


def check_view_options(options: argparse.Namespace) -> None:
    if options.tree and options.sort == "self":
        raise CommandError("--tree always sorts by total.\nLeave out --sort.")


def asks_for_view(options: argparse.Namespace) -> bool:
    flags = options.sort, options.limit, options.tree, options.idle
    return any(flags) or options.lines is not None


def view_lines(
    console: Console,
    options: argparse.Namespace,
    page: Page,
    profile: Profile,
    origin: Origin | None,
) -> list[str]:
    """The view and a blank line, then what it left out."""
    if not sample_count(profile):
        return ["No Python stack was sampled.", ""]
    split = unsplit(profile) if options.idle else split_idle(profile)
    sort, notes = options.sort or "self", ["", *idle_lines(split, page)]
    if options.tree:
        return tree_lines(split.shown, page, options.limit) + notes
    if options.lines is None:
        return table_lines(split.shown, page, sort, options.limit or ROWS) + notes
    sources = Sources(origin, console.source_paths())
    with contextlib.suppress(CommandError):  # the function may be one that only waited
        return (
            function_lines(split.shown, page, options.lines, sources, sort, options.limit) + notes
        )
    return [*function_lines(profile, page, options.lines, sources, sort, options.limit), ""]
