"""The exceptions whose messages are shown to users."""

from collections.abc import Sequence
from difflib import get_close_matches


class PressgaugeError(Exception):
    """An expected failure. Its message is one line that names the cause and the fix, and holds no secret.

    Raise a subclass. Catch this class only to report an error: a step that skips its work on bad input
    catches `UserError`, so that an outage still fails it.
    """


class UserError(PressgaugeError):
    """The input or the settings are invalid, so a retry cannot help. A page answers 400, and a task fails at once."""


class ServerError(PressgaugeError):
    """A server or the network is down, or a disk is full. A page answers 503, and a task is retried."""


class BusyError(PressgaugeError):
    """Another job temporarily holds what the request needs. A page answers 503, and a task is retried."""


def suggest_choice(invalid_name: str, choices: Sequence[str]) -> str:
    """Return the end of an error message: the closest of `choices` to `invalid_name`, or else the first 20."""
    close_matches = get_close_matches(invalid_name.lower(), choices, n=1)
    return (
        f"did you mean {close_matches[0]!r}?" if close_matches else f"choose from {', '.join(choices[:20])}."
    )
