"""The one exception that reaches the user."""

INTERRUPTED = "Interrupted."


class CommandError(Exception):
    """A failure that the debugger shows as it is: the cause, then the next step."""


class NotPythonError(CommandError):
    """The target has no Python in it."""


def reason_of(error: Exception) -> str:
    """A system error's words, to follow a colon."""
    words: str = getattr(error, "strerror", None) or str(error)
    return words[:1].lower() + words[1:]
