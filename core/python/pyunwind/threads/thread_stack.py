"""One thread's stack, and the ways to name a frame in it."""

from __future__ import annotations

from pyunwind.errors import CommandError
from pyunwind.model import Location, Snapshot
from pyunwind.threads.selection import PairedThread

_FUNCTIONS_IN_AN_ERROR = 8


class ThreadStack:
    """Frames are numbered as in plain py-stack, where a garbage collection takes a number too."""

    def __init__(self, thread: PairedThread, snapshot: Snapshot) -> None:
        self.thread = thread
        self.snapshot = snapshot
        self._locations = [snapshot.locations[index] for index in thread.state.frames]
        # Those of Python frames.
        self.numbers = [n for n, each in enumerate(self._locations) if each.kind == "python"]

    def __len__(self) -> int:
        return len(self._locations)

    def location(self, number: int) -> Location:
        return self._locations[number]

    def functions(self) -> list[str]:
        """Each name once, innermost first."""
        return list(dict.fromkeys(self._locations[number].function for number in self.numbers))

    def find(self, word: str) -> int:
        """By a number, or the innermost by a function's qualified name or its last parts."""
        if word.isascii() and word.isdigit():
            return self._numbered(word)
        names = [(self._locations[number].function, number) for number in self.numbers]
        found = [number for name, number in names if name == word]
        found = found or [number for name, number in names if name.endswith(f".{word}")]
        if found:
            return found[0]
        functions = self.functions()
        listed = ", ".join(functions[:_FUNCTIONS_IN_AN_ERROR])
        more = "; `py-stack` shows the rest" if len(functions) > _FUNCTIONS_IN_AN_ERROR else ""
        raise CommandError(
            f"No frame of this thread is in {word!r}{self._incomplete()}.\n"
            f"Its functions are {listed}{more}."
        )

    def step(self, number: int, count: int, advice: str) -> int:
        """Goes up, or down if `count` is negative. Like a debugger, it stops at the last frame."""
        if count > 0:
            ahead = [each for each in self.numbers if each > number]
            refusal = f"There is no Python frame above this one{self._incomplete()}"
        else:
            ahead = [each for each in reversed(self.numbers) if each < number]
            refusal = "There is no Python frame below this one"
        if not ahead:
            raise CommandError(f"{refusal}.\n{advice}")
        return ahead[: abs(count)][-1]

    def _numbered(self, digits: str) -> int:
        number = int(digits.lstrip("0")[:19] or "0")  # int() refuses thousands of digits
        if number >= len(self):
            raise CommandError(
                f"This thread has no Python frame #{digits}{self._incomplete()}.\n"
                f"The last is #{len(self) - 1}."
            )
        if number not in self.numbers:
            raise CommandError(
                f"#{number} marks a garbage collection, and is no frame.\n"
                f"#{number + 1} is the frame that set it off."
            )
        return number

    def _incomplete(self) -> str:
        problem = self.thread.state.problem
        return f", but its stack is incomplete: {problem}" if problem else ""
