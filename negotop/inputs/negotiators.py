"""Keeps two negotiators' cycles from being added up as one's."""

from collections.abc import Mapping
from typing import NamedTuple

from negotop.errors import UsageError
from negotop.readable import listing


class Wanted(NamedTuple):
    name: str
    in_a_pool: bool  # where a negotiator may have a name that its log does not show


def is_called(negotiator: str, wanted: str) -> bool:
    """By its whole name, or by the part before the host or the domain."""
    name = negotiator.lower()
    return wanted.lower() in (name, name.partition("@")[0], name.partition(".")[0])


def of_one_negotiator(inputs: Mapping[str, str | None], wanted: Wanted | None) -> list[str]:
    """Those of the inputs that are meant. Each comes with its negotiator, if it names one."""
    named = {name: negotiator for name, negotiator in inputs.items() if negotiator}
    chosen = [
        name for name, negotiator in named.items() if wanted and is_called(negotiator, wanted.name)
    ]
    if len({named[name] for name in chosen}) == 1:
        return chosen
    examples = {negotiator: name for name, negotiator in reversed(named.items())}
    if len(examples) > 1:
        which = sorted(f"{name} ({negotiator})" for negotiator, name in examples.items())
        raise UsageError(
            f"{listing(which, 6)} are from different negotiators; name the files of one, or choose "
            "it with --negotiator"
        )
    if wanted and not wanted.in_a_pool and named and len(named) == len(inputs):
        [(negotiator, name)] = examples.items()
        raise UsageError(f"{name} is from the negotiator {negotiator}, not from {wanted.name}")
    return list(inputs)
