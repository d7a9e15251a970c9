"""The failures that users are told about, in one line."""

from collections.abc import Iterable
from difflib import get_close_matches

NEARLY = 0.8  # how alike two names must be for one to be taken for a slip of the other


class NegotopError(Exception):
    """Something could not be done; the message says what, and is fit to print."""


class UsageError(NegotopError):
    """The call itself is wrong."""


class Abandoned(Exception):
    """For whoever watches long work to raise, when the result is no longer wanted."""


def nearest_word(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    spelling = {name.lower(): name for name in known}
    near = get_close_matches(word.lower(), spelling, n=1, cutoff=cutoff)
    return spelling[near[0]] if near else None


def suggest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A tail for an error message that names the nearest known word, if one is near."""
    near = nearest_word(word, known, cutoff)
    return f"; did you mean {near}?" if near else ""
