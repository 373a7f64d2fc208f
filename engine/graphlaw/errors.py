"""The one exception that graphlaw raises on purpose, and the spelling hint that many messages end with."""

from collections.abc import Iterable


class GraphlawError(Exception):
    """A refusal. The message names the place and the cause, and is fit to show to a user."""


class RuleWarning(UserWarning):
    """Rules or a question that run, but probably do not do what their author means."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A clause to append to a message, or nothing if no known word is close."""
    from difflib import get_close_matches

    by_lower_case = {candidate.lower(): candidate for candidate in sorted(known)}
    close = get_close_matches(word.lower(), by_lower_case, n=1)
    return f"; did you mean '{by_lower_case[close[0]]}'?" if close else ""
