"""Autoclusters: jobs that agree on every attribute that matchmaking could look at count as one
kind.
"""

from collections.abc import Iterable, Sequence

from negotop.engine.policy import Policy
from negotop.pool import syntax
from negotop.pool.classads import Ad
from negotop.pool.slot_ads import is_claimed, is_partitionable

_ALWAYS = ("requirements", "rank", "concurrencylimits", "flockto")


def significant_names(slots: Sequence[Ad], policy: Policy, job_names: set[str]) -> tuple[str, ...]:
    """Those of `job_names` that a slot or the policy could look up in a job."""
    if not policy.preemption:  # the negotiator then fetches no expressions from claimed slots
        slots = [slot for slot in slots if not is_claimed(slot) or is_partitionable(slot)]
    names = set(_ALWAYS)
    texts: set[str] = set().union(*(slot.values() for slot in slots))
    maybe: dict[str, set[str]] = {}
    for text in (*policy.expressions, *(text for text in texts if not syntax.is_literal(text))):
        for scope, name in syntax.references(text):
            if scope == "target":
                names.add(name)
            elif scope is None and name in job_names:
                maybe.setdefault(name, set()).add(text)
    for name, users in maybe.items():  # a bare name reaches the job only from a slot that lacks it
        in_policy = not users.isdisjoint(policy.expressions)
        if any(
            name not in slot and (in_policy or not users.isdisjoint(slot.values()))
            for slot in slots
        ):
            names.add(name)
    return tuple(sorted(names & job_names))


class Autoclusters:
    def __init__(self, significant: tuple[str, ...]) -> None:
        self._significant = significant
        self._further: dict[tuple[object, ...], tuple[str, ...]] = {}
        self._numbers: dict[tuple[object, ...], int] = {}

    def of(self, job: Ad) -> int:
        """A number that jobs share when their significant attributes, and all that those refer to,
        are alike.
        """
        names = seen = self._significant
        signature: tuple[object, ...] = ()
        while names:
            values = tuple(map(job.get, names))
            signature += values
            if signature not in self._further:
                self._further[signature] = _referred_to(values, seen)
            names = self._further[signature]
            seen += names
        return self._numbers.setdefault(signature, len(self._numbers))


def _referred_to(values: Iterable[str | None], seen: tuple[str, ...]) -> tuple[str, ...]:
    names = {
        name
        for text in values
        if text
        for scope, name in syntax.references(text)
        if scope != "target"
    }
    return tuple(sorted(names.difference(seen)))
