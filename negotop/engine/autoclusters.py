"""Autoclusters: jobs that agree on all that matchmaking could look at count as one kind."""

import re
from collections.abc import Iterable, Sequence
from itertools import count, filterfalse, repeat

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad, string
from negotop.classad.variants import texts_in
from negotop.engine import trimming
from negotop.engine.policy import Policy
from negotop.match.sieves import AMOUNTS
from negotop.model import versions
from negotop.pool.config.settings import Config

_ALWAYS = ("requirements", "rank", "concurrencylimits", "flockto")
_NEVER = {
    "lastheardfrom",
    "remoteuser",
    "remoteowner",
    "totaljobruntime",
    "machinelastmatchtime",
    "jobcurrentstartdate",
    "jobstate",
    "mips",
    "kflops",
    "slotid",
    "dslotid",
    "partitionableslot",
    "dynamicslot",
    "offline",
    "pelicanpluginversion",
}
_REMOVED = "REMOVE_SIGNIFICANT_ATTRIBUTES"
# Most values are numbers or strings, and the negotiator does not look into lists.
_names_nothing = re.compile(r'\{|(?:\d+|"[^"]*")\Z').match


def names_looked_up(visible: Sequence[Ad], policy: Policy, job_names: set[str]) -> set[str]:
    """Those of `job_names` that a slot or the policy could look up in a job."""
    slots = trimming.telling(visible, policy)
    names = {name for _, name in syntax.references(policy.job_constraint or "")}
    texts = texts_in(slots)
    maybe: dict[str, set[str]] = {}
    for text in (*policy.expressions, *filterfalse(_names_nothing, texts)):
        for scope, name in syntax.references(text):
            if scope == "target":
                names.add(name)
            elif scope is None and name in job_names:
                maybe.setdefault(name, set()).add(text)
    for name, users in maybe.items():  # a bare name reaches the job only from a slot that lacks it
        lacking = (slot for slot in slots if name not in slot)
        in_policy = not users.isdisjoint(policy.expressions)
        if any(in_policy or not users.isdisjoint(slot.values()) for slot in lacking):
            names.add(name)
    return names & job_names


def asked_for(looked_up: set[str], negotiator: Config) -> set[str]:
    """The names that the negotiator tells the schedds are significant."""
    if negotiator.version < versions.FEWER_SIGNIFICANT_NAMES:
        return looked_up
    pattern = negotiator.text(f"{_REMOVED}_REGEX")
    names = looked_up - _NEVER - _names(negotiator, _REMOVED)
    return {name for name in names if not pattern or not _matches(pattern, name)}


def _matches(pattern: str, name: str) -> bool:
    test = f'regexp({syntax.quote(pattern)}, {syntax.quote(name)}, "i")'
    return classads.holds(classads.evaluate(test, {}, {}, 0))


def significant_on(schedd: Config, asked: set[str]) -> set[str]:
    """The names by which a schedd sorts its jobs, given all that it has ever been asked for."""
    fixed = _names(schedd, "SIGNIFICANT_ATTRIBUTES")
    if fixed:
        return fixed
    start = schedd.expression("START_VANILLA_UNIVERSE") or ""
    names = {*_ALWAYS, *asked, *syntax.names_in_scope(start, "job")}
    names |= _names(schedd, "ADD_SIGNIFICANT_ATTRIBUTES")
    if schedd.version >= versions.FEWER_SIGNIFICANT_NAMES or _REMOVED in schedd.knobs:
        names -= _names(schedd, _REMOVED)
    return names


def asked_before(jobs: Iterable[Ad]) -> set[str]:
    """A schedd keeps the names of earlier cycles and other pools, and lists them in its jobs.

    Each job's list also has the names that its own attributes refer to.
    """
    samples = {job["autoclusterattrs"]: job for job in jobs if "autoclusterattrs" in job}
    names: set[str] = set()
    for job in samples.values():
        listed = (string(job, "autoclusterattrs") or "").lower().split(",")
        names |= set(listed).difference(_referred_to(map(job.get, listed), ()))
    return names


def _names(config: Config, knob: str) -> set[str]:
    return {name.lower() for name in config.names(knob)}


_Values = tuple[str | None, ...]
# Jobs of one kind differ at most in the amounts that follow it: of memory, and of disk.
Autocluster = tuple[int, tuple[str, ...]]
_MISSING = "?"
_ALWAYS_SENT = {"owner", "clusterid", "procid"}


class Autoclusters:
    """Of one schedd."""

    def __init__(self, significant: set[str], looked_up: set[str]) -> None:
        self._significant = tuple(sorted(significant))
        self.amounts = tuple(sorted(significant & AMOUNTS))
        self._others = tuple(sorted(significant - AMOUNTS))
        self._insignificant = looked_up - significant - _ALWAYS_SENT
        self.varying = AMOUNTS | (_ALWAYS_SENT - significant)  # what is sent of one kind's jobs
        self._numbers = count()
        # By the values that have been read of a job: its kind, or else the names to read next.
        self._next: dict[_Values, int | tuple[str, ...]] = {}
        self._further: dict[tuple[object, ...], tuple[str, ...]] = {}

    def of(self, job: Ad) -> Autocluster:
        """Jobs share it if they agree on what is significant, and on all that that refers to."""
        amounts = tuple(map(job.get, self.amounts, repeat(_MISSING)))
        values: _Values = (None,) * len(amounts)
        if not "".join(amounts).isdecimal():  # an expression is part of its kind
            values = tuple([None if each.isdecimal() else each for each in amounts])
        seen, names = self._significant, self._others
        while True:
            values += tuple(map(job.get, names))
            following = self._next.get(values)
            if following is None:
                following = self._next[values] = self._named_by(values, seen) or next(self._numbers)
            if isinstance(following, int):
                return following, amounts
            names = following
            seen += names

    def _named_by(self, values: _Values, seen: tuple[str, ...]) -> tuple[str, ...]:
        """Those that are not yet seen. Jobs differ mostly in whole numbers, which name nothing."""
        key = (seen, *filterfalse(str.isdecimal, filter(None, values)))
        if key not in self._further:
            self._further[key] = _referred_to(values, seen)
        return self._further[key]

    def as_sent(self, job: Ad) -> Ad:
        """The negotiator is not sent what is insignificant, even if a slot would look it up."""
        if not self._insignificant:
            return job
        unsent = self._insignificant - classads.needed_by(job, self._significant).keys()
        return {name: text for name, text in job.items() if name not in unsent}


def _referred_to(values: Iterable[str | None], seen: tuple[str, ...]) -> tuple[str, ...]:
    references = syntax.references_in(filter(None, values))
    names = {name for scope, name in references if scope != "target"}
    return tuple(sorted(names.difference(seen)))
