"""Keeps two negotiators' cycles from being added up as one's."""

from collections.abc import Mapping

from negotop.errors import UsageError
from negotop.words import listing


def is_called(negotiator: str, wanted: str) -> bool:
    """By its whole name, or by the part before the host or the domain."""
    name = negotiator.lower()
    return wanted.lower() in (name, name.partition("@")[0], name.partition(".")[0])


def of_one_negotiator(inputs: Mapping[str, str | None], wanted: str | None) -> list[str]:
    """Those of the inputs that are meant. Each comes with its negotiator, if it names one."""
    named = {name: negotiator for name, negotiator in inputs.items() if negotiator}
    chosen = [
        name for name, negotiator in named.items() if wanted and is_called(negotiator, wanted)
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
    return list(inputs)
