"""The one summary of a run over several processes."""

from __future__ import annotations

import json
from collections import Counter
from typing import Sequence

from pyunwind.profiles.profile_data import Profile
from pyunwind.sampling.process_runs import ProcessRun, Stretch, TreeRun
from pyunwind.sampling.run import Outcome
from pyunwind.text import plural
from pyunwind.views.fitting import cut_middle
from pyunwind.views.page import Page, as_text
from pyunwind.views.summary import advice_on, facts_of, omissions_of, summary_of
from pyunwind.views.words import name_processes, warning_lines

_SUMMED = [
    "ticks",
    "samples",
    "empty",
    "stops",
    "preemptions",
    "paused_seconds",
    "skipped",
    "partial_ticks",
    "marred_ticks",
]
_MOST_ROWS = 20
_LONGEST_COMMAND = 100
_ENDINGS = {"exit": "exited", "exec": "ran another program", "signal": "got a signal"}


def _total(stretches: Sequence[Stretch], profile: Profile, ending: Outcome | TreeRun) -> Outcome:
    outcomes = [stretch.outcome for stretch in stretches]
    first = outcomes[0] if outcomes else None
    return Outcome(
        **{name: sum(getattr(each, name) for each in outcomes) for name in _SUMMED},
        profile=profile,
        rejected=dict(sum((Counter(each.rejected) for each in outcomes), Counter())),
        seconds=sum(each.seconds for each in outcomes),
        ended_by=ending.ended_by,
        detail=ending.detail,
        was_slowed=any(each.was_slowed for each in outcomes),
        max_pause=first.max_pause if first else 100,
        is_nonblocking=bool(first and first.is_nonblocking),
        mode=first.mode if first else "wall",
        slow_option=first.slow_option if first else None,
    )


def _total_of(process: ProcessRun, run: TreeRun) -> Outcome:
    ending = process.stretches[-1].outcome if process.stretches else run
    return _total(process.stretches, Profile([], [], [], []), ending)


def _advice(run: TreeRun, profile: Profile) -> list[str]:
    """Each process is judged alone: in a sum, the quiet ones would hide one that suffers."""
    about: dict[str, list[int]] = {}
    for process in run.processes:
        warnings = [each.info.warning for each in process.stretches if each.info.warning]
        if process.stretches:
            warnings += advice_on(_total_of(process, run))
        for text in dict.fromkeys(warnings):
            about.setdefault(text, []).append(process.pid)
    if len(run.processes) == 1:
        return [*profile.warnings, *about]
    return [
        *profile.warnings,
        *(f"in {name_processes(pids)}, {text}" for text, pids in about.items()),
    ]


def tree_json(run: TreeRun, profile: Profile, notes: list[str]) -> str:
    stretches = run.stretches()
    warning = next((each.info.warning for each in stretches if each.info.warning), None)
    summary = summary_of(warning, _total(stretches, profile, run), notes)
    summary.update(seconds=round(run.seconds, 6), advice=_advice(run, profile))
    summary["pid"] = run.processes[0].pid if len(run.processes) == 1 else None
    summary["processes"] = [_entry(process, _total_of(process, run)) for process in run.processes]
    return json.dumps(summary) + "\n"


def _entry(process: ProcessRun, total: Outcome) -> dict[str, object]:
    return {
        "pid": process.pid,
        "command": process.command,
        "ticks": total.ticks,
        "samples": total.samples,
        "seconds": round(total.seconds, 6),
        "paused_seconds": round(total.paused_seconds, 6),
        "ended_by": total.ended_by if process.stretches else None,
        "detail": total.detail if process.stretches else None,
        "problem": process.problem,
    }


def _rows(run: TreeRun, sampled: list[ProcessRun], page: Page) -> list[str]:
    heading = f"{'process':>8} {'samples':>8} {'seconds':>8} {'Hz':>6} {'paused':>7}  "
    room = max(min(page.width - len(heading), _LONGEST_COMMAND), len("command"))
    totals = {each.pid: _total_of(each, run) for each in sampled}
    shown = set(sorted(totals, key=lambda pid: -totals[pid].samples)[:_MOST_ROWS])
    lines = [page.style.heading(f"{heading}command")]
    for process in (each for each in sampled if each.pid in shown):
        total = totals[process.pid]
        seconds = total.seconds or float("inf")
        ending = _ENDINGS.get(total.ended_by)
        note = f" [{ending}{f': {total.detail}' if total.detail else ''}]" if ending else ""
        command = cut_middle(page.style.plain(process.command), max(room - len(note), 12))
        lines.append(
            f"{process.pid:>8} {total.samples:>8} {total.seconds:>8.2f}"
            f" {max(total.ticks - 1, 0) / seconds:>6.0f} {total.paused_seconds / seconds:>7.1%}"
            f"  {command}{page.style.plain(note)}"
        )
    if hidden := len(sampled) - len(shown):
        lines += page.note(f"and {hidden:,} more with fewer samples, which --json lists")
    return lines


def tree_text(run: TreeRun, profile: Profile, page: Page, view: list[str]) -> str:
    sampled = [process for process in run.processes if process.stretches]
    total = _total(run.stretches(), profile, run)
    if len(sampled) > 1:
        gap = [""] if view and view[-1] else []
        view = [*view, *gap, *_rows(run, sampled, page), ""]
        counts = f"{plural(total.samples, 'sample')} of {len(sampled):,} processes"
        facts = [f"{counts} in {run.seconds:.2f} s.", *omissions_of(total)]
    else:
        facts = facts_of(total)
    warnings = warning_lines(page.style, *_advice(run, profile))
    return as_text([*view, *map(page.style.plain, facts), *warnings])
