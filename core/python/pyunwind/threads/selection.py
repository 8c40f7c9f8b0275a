"""Finds the threads that a user asked for."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from pyunwind.debugger import Target
from pyunwind.errors import CommandError
from pyunwind.machine import OsThread
from pyunwind.model import ThreadState
from pyunwind.threads.pairing import pair_threads

_CHOICES_IN_AN_ERROR = 8


class PairedThread(NamedTuple):
    state: ThreadState
    os_thread: OsThread | None


class Selection(NamedTuple):
    threads: list[PairedThread]
    stateless: list[OsThread]  # selected, but paired with no thread state
    is_all: bool
    unpaired: int  # thread states of the whole target that have no debugger thread

    def os_threads(self) -> dict[OsThread, None]:
        """An ordered set."""
        return dict.fromkeys([*(each for _, each in self.threads if each), *self.stateless])


def check_thread_words(words: Sequence[str]) -> None:
    if "all" in words and len(words) > 1:
        raise CommandError(
            "`all` cannot be combined with other threads.\n"
            "Give it alone, or write name:all for a thread of that name."
        )


def select_threads(
    words: Sequence[str],
    states: Sequence[ThreadState],
    target: Target,
    pointers: dict[OsThread, int | None] | None = None,
) -> Selection:
    """`words` is `all`, or numbers and names. With none, it means the debugger's selection."""
    os_threads = sorted(target.threads())
    paired = list(map(PairedThread, states, pair_threads(states, os_threads, target, pointers)))
    paired.sort(key=lambda p: (0, p.os_thread.number) if p.os_thread else (1, 0))
    # Keyed by OS thread, or by position for a state without one.
    groups: dict[OsThread | int, list[PairedThread]] = {thread: [] for thread in os_threads}
    for index, thread in enumerate(paired):
        groups.setdefault(thread.os_thread or index, []).append(thread)

    is_all = "all" in words
    if is_all:
        check_thread_words(words)
        keys = list(groups)
    elif words:
        keys = list(dict.fromkeys(key for word in words for key in _find(word, groups)))
    else:
        selected = target.selected_thread()
        if selected is None or selected not in groups:
            raise CommandError("No thread is selected.\nSelect one, or ask for `all`.")
        keys = [selected]
    return Selection(
        threads=[thread for key in keys for thread in groups[key]],
        stateless=[key for key in keys if isinstance(key, OsThread) and not groups[key]],
        is_all=is_all,
        unpaired=sum(thread.os_thread is None for thread in paired),
    )


def word_for_name(name: str) -> str:
    """The argument that selects the threads of that name."""
    is_number = name.isascii() and name.isdigit()
    is_mistakable = is_number or name in ("all", "") or name.startswith(("-", "name:"))
    return f"name:{name}" if is_mistakable else name


def _some(choices: Sequence[object]) -> str:
    listed = ", ".join(map(repr, choices[:_CHOICES_IN_AN_ERROR]))
    more = len(choices) - _CHOICES_IN_AN_ERROR
    return f"{listed}, and {more:,} more; ask for `all` to see them" if more > 0 else listed


def _find(word: str, groups: dict[OsThread | int, list[PairedThread]]) -> list[OsThread | int]:
    found: list[OsThread | int]
    names = list(dict.fromkeys(t.state.name for group in groups.values() for t in group))
    if word.isascii() and word.isdigit():
        number = word.lstrip("0")
        numbered = [key for key in groups if isinstance(key, OsThread)]
        found = [key for key in numbered if str(key.number) == number]
        if found:
            return found
        hint = f"The numbers are {_some([key.number for key in numbered])}."
        if word in names:
            hint = f"Write name:{word} for the thread of that name."
        raise CommandError(f"The debugger has no thread {word}.\n{hint}")

    name = word[len("name:") :] if word.startswith("name:") else word
    found = [key for key, group in groups.items() if any(t.state.name == name for t in group)]
    if found:
        return found
    known = _some([known_name for known_name in names if known_name is not None])
    hint = f"The names are {known}." if known else "No thread has a name; give a number."
    raise CommandError(f"No Python thread is named {name!r}.\n{hint}")
