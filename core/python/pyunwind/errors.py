"""The one exception that reaches the user."""


class CommandError(Exception):
    """A failure that the debugger shows as it is: the cause, then the next step."""
