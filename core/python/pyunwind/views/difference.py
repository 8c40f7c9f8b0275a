"""What grew and shrank since a baseline, in shares of each profile's own samples."""

from __future__ import annotations

from pyunwind.model import Location
from pyunwind.profiles.costs import Function, costs_of, function_of
from pyunwind.profiles.profile_data import Profile
from pyunwind.views.page import Page, Row

_LEAST_CHANGE = 0.0005  # a smaller one would show as 0.0%


def _shares(profile: Profile, sort: str) -> tuple[dict[Function, float], dict[Function, Location]]:
    costs, _, samples = costs_of(profile)
    shares = {
        function_of(place): (own if sort == "self" else total) / samples
        for place, own, total in costs
    }
    return shares, {function_of(cost.location): cost.location for cost in costs}


def difference_lines(
    profile: Profile, baseline: Profile, page: Page, sort: str, limit: int
) -> list[str]:
    (after, new_places), (before, old_places) = _shares(profile, sort), _shares(baseline, sort)
    places = {**old_places, **new_places}
    changes = {each: after.get(each, 0) - before.get(each, 0) for each in places}
    changed = [each for each in places if abs(changes[each]) >= _LEAST_CHANGE]
    if not changed:
        return page.prose(f"No function's {sort} share has changed.")
    largest = sorted(changed, key=lambda each: (-abs(changes[each]), each))[:limit]
    rows = [
        Row(
            (
                f"{changes[each]:+.1%}",
                *(f"{side[each]:.1%}" if each in side else "-" for side in (before, after)),
            ),
            places[each],
        )
        for each in sorted(largest, key=lambda each: (-changes[each], each))
    ]
    lines = page.table(("change", "before", "after"), rows, (file for _, file in places))
    return lines + page.more(len(changed) - limit, "function")
