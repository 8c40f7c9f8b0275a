"""py-profile."""

from __future__ import annotations

import argparse
import shlex

from pyunwind.commands.command import Command, console_style
from pyunwind.commands.profile_files import ProfileFiles, add_output_options, check_output_options
from pyunwind.commands.result import Result
from pyunwind.commands.view_options import (
    add_view_options,
    asks_for_view,
    check_view_options,
    view_lines,
)
from pyunwind.debugger import Console, raise_if_interrupted
from pyunwind.errors import CommandError
from pyunwind.formats.loading import read_profile
from pyunwind.profiles import last_profile
from pyunwind.profiles.costs import sample_count
from pyunwind.profiles.moved_files import moved_files, with_files_moved
from pyunwind.profiles.profile_data import Profile
from pyunwind.text import plural
from pyunwind.views.difference import difference_lines
from pyunwind.views.hottest import ROWS
from pyunwind.views.page import Page, as_text


def _add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="a tachyon or folded file (default: the last run)")
    add_view_options(parser)
    add("--diff", metavar="FILE", help="show what grew and shrank since this saved profile")
    add_output_options(parser)


def _check(options: argparse.Namespace) -> None:
    if options.diff is not None and (options.tree or options.lines is not None):
        raise CommandError(
            "--diff compares whole functions, so it works with neither --tree nor --lines.\n"
            "Leave one out, or see the tree's changes with `--diff FILE -o FILE.html`."
        )
    check_view_options(options)
    check_output_options(options, is_diff=options.diff is not None)


def _about(profile: Profile, name: str | None) -> str:
    threads = {thread for thread, _, samples in profile.counts if samples}
    facts = [f"{plural(sample_count(profile), 'sample')} of {plural(len(threads), 'thread')}"]
    facts += [f"{profile.mode} mode"] if profile.mode else []
    facts += [f"CPython {profile.python_version}"] if profile.python_version else []
    return f"{', '.join(facts)}, from {'the last run' if name is None else name}."


def _comparison(
    options: argparse.Namespace, page: Page, profile: Profile, baseline: Profile
) -> list[str]:
    sort = options.sort or "self"
    return [
        *difference_lines(profile, baseline, page, sort, options.limit or ROWS),
        "",
        *page.prose(f"These are {sort} shares of each profile's own samples."),
        *page.prose(f"Before: {_about(baseline, options.diff)}"),
        *page.prose(f"After: {_about(profile, options.file)}"),
    ]


def _baseline(
    console: Console, options: argparse.Namespace, page: Page, profile: Profile
) -> tuple[Profile, list[str]]:
    """The profile to compare with, and lines on what could mislead in the comparison."""
    baseline = read_profile(options.diff, console)
    for each, name in ((baseline, options.diff), (profile, options.file)):
        if not sample_count(each):
            raise CommandError(
                f"{'The last profile' if name is None else repr(name)} has no samples to compare."
                "\nTake another profile, while the program runs Python code."
            )
    remarks = []
    if moved := moved_files(baseline, profile):
        old = min(moved)
        remarks += page.prose(
            f"Matched {plural(len(moved), 'file')} by the end of the path,"
            f" such as {old} with {moved[old]}."
        )
    if baseline.mode and profile.mode and baseline.mode != profile.mode:
        remarks += page.warning(f"this compares {profile.mode} mode with {baseline.mode} mode")
    for warning in baseline.warnings:
        remarks += page.warning(f"in {options.diff}, {warning}")
    return with_files_moved(baseline, moved), remarks


def _execute(console: Console, options: argparse.Namespace) -> Result:
    page = Page(console_style(console), console.terminal_width())
    with ProfileFiles(options, is_diff=options.diff is not None) as files:
        if options.file is None:
            profile, origin = last_profile.get()
        else:
            profile, origin = read_profile(options.file, console), None
        baseline = None
        lines: list[str] = []
        if options.diff is not None:
            baseline, lines = _baseline(console, options, page, profile)
        if asks_for_view(options) or not options.outputs:
            if baseline is None:
                lines = view_lines(console, options, page, profile, origin)
                lines += page.prose(_about(profile, options.file))
            else:
                lines = _comparison(options, page, profile, baseline) + lines
        lines += [line for warning in profile.warnings for line in page.warning(warning)]
        raise_if_interrupted(console)
        saved = files.save(console, profile, baseline)
    again = [] if options.file is None else [options.file]
    again += [] if baseline is None else ["--diff", options.diff]
    failure = saved.failure(" ".join([options.command_name, *map(shlex.quote, again)]))
    return Result([as_text(lines + saved.lines(page))], failure=failure)


COMMAND = Command(
    name="py-profile",
    summary="Show or export the last profile, or a saved one.",
    usage=(
        "[FILE] [--sort self|total] [--limit ROWS]\n"
        "                  [--tree | --lines FUNCTION] [--idle] [--diff FILE]\n"
        "                  [-o FILE]... [--format FORMAT]"
    ),
    details=(
        "It needs no target. The last profile stays until the next py-sample, and reading\n"
        "a FILE does not replace it. With -o, nothing is shown unless another option asks\n"
        "for a view. `--diff OLD -o FILE.html` writes a differential flame graph."
    ),
    add_options=_add_options,
    execute=_execute,
    check=_check,
)
