"""The summary of a sampling run."""

from __future__ import annotations

import json
from collections import Counter

from pyunwind.model import RuntimeInfo
from pyunwind.sampling.run import Outcome
from pyunwind.text import plural
from pyunwind.views.page import Page
from pyunwind.views.words import warning_lines

_SKEWING_DROPS = 0.04
_HEAVY_PAUSES = 0.25
_SLOW_STOP_SECONDS = 0.1
_LEFT_OUT = {
    "cpu": "off the CPU",
    "gil": "without the GIL",
    "exception": "without an exception",
}
_CHANGED = "the stack changed while it was read"
_DROP_REASONS = {
    "torn": _CHANGED,
    "unconfirmed": _CHANGED,
    "cycle": _CHANGED,
    "no-base-frame": "the stack did not end where a whole one does",
    "unreadable": "part of the stack could not be read",
    "limit": "the stack was past a limit",
}
_EARLY_ENDS = {
    "breakpoint": "Ended by a breakpoint",
    "signal": "Ended by a signal",
    "exit": "Ended by the target's exit",
    "exec": "Ended by an exec",
    "interrupt": "Interrupted",
    "error": "Ended by an error",
}


def summary_json(info: RuntimeInfo, outcome: Outcome, notes: list[str]) -> str:
    return json.dumps(summary_of(info.warning, outcome, notes)) + "\n"


def summary_of(warning: str | None, outcome: Outcome, notes: list[str]) -> dict[str, object]:
    return {
        "schema": 1,
        "pid": outcome.pid,
        "ticks": outcome.ticks,
        "samples": outcome.samples,
        "empty": outcome.empty,
        "rejected": outcome.rejected,
        "stops": outcome.stops,
        "preemptions": outcome.preemptions,
        "seconds": round(outcome.seconds, 6),
        "paused_seconds": round(outcome.paused_seconds, 6),
        "ended_by": outcome.ended_by,
        "detail": outcome.detail,
        "warning": warning,
        "skipped": outcome.skipped,
        "advice": advice_on(outcome),
        "notes": notes,
    }


def summary_text(info: RuntimeInfo, outcome: Outcome, page: Page, view: list[str]) -> str:
    style = page.style
    lines = [*view, *map(style.plain, facts_of(outcome))]
    lines += warning_lines(style, info.warning, *advice_on(outcome))
    return "\n".join(lines) + "\n"


def advice_on(outcome: Outcome) -> list[str]:
    advice = list(outcome.profile.warnings)
    if outcome.partial_ticks and outcome.ended_by != "exec":  # which takes the list away
        advice.append(
            f"at {plural(outcome.partial_ticks, 'tick')} the list of threads could not be read"
            " whole, so threads may be missing; `py-stack all` tells whether it still cannot"
        )
    if set(outcome.rejected) == {"limit"}:
        advice.append("stacks past a limit were dropped; the manual's page on limits lists them")
    elif outcome.marred_ticks > max(_SKEWING_DROPS * outcome.ticks, 4):
        cure = "; leave out --nonblocking for true ones" if outcome.is_nonblocking else ""
        advice.append(
            f"{outcome.marred_ticks / outcome.ticks:.0%} of the ticks lost a stack, so the shares"
            f" may be skewed against short calls and generators{cure}"
        )
    if outcome.was_slowed:
        advice.append(
            f"the rate was lowered, to hold the target for at most {outcome.max_pause:g}% of the"
            " time; raise --max-pause for more samples"
        )
    elif outcome.paused_seconds > _HEAVY_PAUSES * outcome.seconds:
        cure = "set --max-pause"
        if outcome.slow_option:
            cure = f"leave out {outcome.slow_option}"
        advice.append(
            f"ticks held the target for {outcome.paused_seconds / outcome.seconds:.0%} of the run;"
            f" lower --rate, or {cure}"
        )
    holds = outcome.stops + outcome.preemptions
    is_slow = outcome.stops and outcome.paused_seconds > _SLOW_STOP_SECONDS * holds
    if is_slow and not outcome.slow_option:
        advice.append(
            f"the debugger took {outcome.paused_seconds / outcome.stops:.1f} s over each stop;"
            " a slow link can cause that, and so can LLDB 19 in a Python with debug information"
        )
    return advice


def facts_of(outcome: Outcome) -> list[str]:
    counts = f"{plural(outcome.samples, 'sample')} from {plural(outcome.ticks, 'tick')}"
    counts += f" in {outcome.seconds:.2f} s"
    if outcome.ticks > 1 and outcome.seconds > 0:
        counts += f" ({(outcome.ticks - 1) / outcome.seconds:.0f} Hz)"
    facts = [f"{counts}."]
    holds = {"preemption": outcome.preemptions, "stop": outcome.stops}
    if named := " and ".join(plural(count, hold) for hold, count in holds.items() if count):
        facts.append(f"{named} paused the target for {outcome.paused_seconds:.2f} s.")
    return facts + omissions_of(outcome)


def omissions_of(outcome: Outcome) -> list[str]:
    """The stacks that were left out, and an early end."""
    facts = []
    if outcome.empty:
        facts.append(f"Left out {plural(outcome.empty, 'stack')} without Python frames.")
    if outcome.skipped:
        facts.append(f"Left out {plural(outcome.skipped, 'stack')} {_LEFT_OUT[outcome.mode]}.")
    dropped: Counter[str] = Counter()
    for fault, count in outcome.rejected.items():
        dropped[_DROP_REASONS[fault]] += count
    for reason, count in dropped.most_common():
        share = count / (sum(dropped.values()) + outcome.samples)
        verb = "was" if count == 1 else "were"
        facts.append(f"{plural(count, 'sample')} ({share:.1%}) {verb} dropped because {reason}.")
    if outcome.ended_by in _EARLY_ENDS:
        detail = f": {outcome.detail}" if outcome.detail else ""
        facts.append(f"{_EARLY_ENDS[outcome.ended_by]}{detail}.")
    return facts
