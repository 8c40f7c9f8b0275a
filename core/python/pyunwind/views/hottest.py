"""The table of the hottest functions."""

from __future__ import annotations

from pyunwind.profiles.costs import costs_of, function_of
from pyunwind.profiles.own_callers import own_callers
from pyunwind.profiles.profile_data import Profile
from pyunwind.views.page import Page, Row, share

ROWS = 15


def table_lines(profile: Profile, page: Page, sort: str = "self", limit: int = ROWS) -> list[str]:
    costs, _, samples = costs_of(profile, sort)
    if not costs:
        return []
    callers = own_callers(profile, costs[:limit], sort)
    rows = []
    for location, own, total in costs[:limit]:
        rows.append(Row((share(own, samples), share(total, samples), str(own)), location))
        if caller := callers.get(function_of(location)):
            part = f"{caller.share:.0%} ".replace("100% ", "")
            rows.append(Row(("", "", ""), caller.location, f"  {part}from "))
    files = (cost.location.file for cost in costs)
    lines = page.table(("self", "total", "samples"), rows, files)
    return lines + page.more(len(costs) - limit, "function")
