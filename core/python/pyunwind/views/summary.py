"""The summary of a sampling run."""

from __future__ import annotations

import json

from pyunwind.model import RuntimeInfo
from pyunwind.sampling.run import Outcome
from pyunwind.text import plural
from pyunwind.views.hottest import table_lines
from pyunwind.views.page import Page
from pyunwind.views.words import warning_lines

# A policy that may stop keeps its drops below the first share.
_SKEWING_DROPS = 0.04
_HEAVY_PAUSES = 0.25
_SLOW_STOP_SECONDS = 0.1
_LEFT_OUT = {
    "cpu": "off the CPU",
    "gil": "without the GIL",
    "exception": "without an exception",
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
    summary = {
        "schema": 1,
        "ticks": outcome.ticks,
        "samples": outcome.samples,
        "empty": outcome.empty,
        "rejected": outcome.rejected,
        "stops": outcome.stops,
        "seconds": round(outcome.seconds, 6),
        "paused_seconds": round(outcome.paused_seconds, 6),
        "ended_by": outcome.ended_by,
        "detail": outcome.detail,
        "warning": info.warning,
        "skipped": outcome.skipped,
        "advice": _advice(outcome),
        "notes": notes,
    }
    return json.dumps(summary) + "\n"


def summary_text(info: RuntimeInfo, outcome: Outcome, page: Page) -> str:
    style = page.style
    lines = table_lines(outcome.profile, page) or ["No Python stack was sampled."]
    lines += ["", *map(style.plain, _facts(outcome))]
    lines += warning_lines(style, info.warning, *_advice(outcome))
    return "\n".join(lines) + "\n"


def _advice(outcome: Outcome) -> list[str]:
    advice = list(outcome.profile.warnings)
    if outcome.partial_ticks and outcome.ended_by != "exec":  # which takes the list away
        advice.append(
            f"at {plural(outcome.partial_ticks, 'tick')} the list of threads could not be read"
            " whole, so threads may be missing; `py-stack all` tells whether it still cannot"
        )
    if set(outcome.rejected) == {"limit"}:
        advice.append("stacks past a limit were dropped; the manual's page on limits lists them")
    elif outcome.marred_ticks > max(_SKEWING_DROPS * outcome.ticks, 4):
        cure = "" if outcome.stops else "; leave out --nonblocking for true ones"
        advice.append(
            f"{outcome.marred_ticks / outcome.ticks:.0%} of the ticks lost a stack, so the shares"
            f" may be skewed against short calls and generators{cure}"
        )
    if outcome.paused_seconds > _HEAVY_PAUSES * outcome.seconds:
        cure = "use --nonblocking where the target allows it"
        if outcome.slow_option:
            cure = f"leave out {outcome.slow_option}"
        advice.append(
            f"stops held the target for {outcome.paused_seconds / outcome.seconds:.0%} of the run;"
            f" lower --rate, or {cure}"
        )
    is_slow = outcome.stops and outcome.paused_seconds > _SLOW_STOP_SECONDS * outcome.stops
    if is_slow and not outcome.slow_option:
        advice.append(
            f"the debugger took {outcome.paused_seconds / outcome.stops:.1f} s over each stop;"
            " a slow link can cause that, and so can LLDB 19 in a Python with debug information"
        )
    return advice


def _facts(outcome: Outcome) -> list[str]:
    counts = f"{plural(outcome.samples, 'sample')} from {plural(outcome.ticks, 'tick')}"
    counts += f" in {outcome.seconds:.2f} s"
    if outcome.ticks > 1 and outcome.seconds > 0:
        counts += f" ({(outcome.ticks - 1) / outcome.seconds:.0f} Hz)"
    facts = [f"{counts}."]
    if outcome.stops:
        stops = plural(outcome.stops, "stop")
        facts.append(f"{stops} paused the target for {outcome.paused_seconds:.2f} s.")
    if outcome.empty:
        facts.append(f"Left out {plural(outcome.empty, 'stack')} without Python frames.")
    if outcome.skipped:
        facts.append(f"Left out {plural(outcome.skipped, 'stack')} {_LEFT_OUT[outcome.mode]}.")
    dropped = sum(outcome.rejected.values())
    if dropped:
        reasons = ", ".join(f"{count} {reason}" for reason, count in outcome.rejected.items())
        share = dropped / (dropped + outcome.samples)
        facts.append(
            f"Dropped {plural(dropped, 'stack')} ({share:.1%}) that failed the checks: {reasons}."
        )
    if outcome.ended_by in _EARLY_ENDS:
        detail = f": {outcome.detail}" if outcome.detail else ""
        facts.append(f"{_EARLY_ENDS[outcome.ended_by]}{detail}.")
    return facts
