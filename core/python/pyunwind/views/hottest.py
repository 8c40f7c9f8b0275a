"""The table of the hottest functions."""

from __future__ import annotations

from pyunwind.profiles.costs import costs_of
from pyunwind.profiles.profile_data import Profile
from pyunwind.views.page import Page, Row, share

ROWS = 15


def table_lines(profile: Profile, page: Page, sort: str = "self", limit: int = ROWS) -> list[str]:
    costs, _, samples = costs_of(profile, sort)
    if not costs:
        return []
    rows = [
        Row((share(own, samples), share(total, samples), str(own)), location)
        for location, own, total in costs[:limit]
    ]
    files = (cost.location.file for cost in costs)
    lines = page.table(("self", "total", "samples"), rows, files)
    return lines + page.more(len(costs) - limit, "function")
