"""Finds the machines that are matched in cycle after cycle, and on which no job then starts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from negotop.classad.classads import number
from negotop.model.codes import Code
from negotop.model.names import DEDICATED
from negotop.model.observed import Cycle, Symptom
from negotop.past.attempts import Attempt, Result
from negotop.pool.slot_ads import is_working, machine_of
from negotop.pool.state import Pool

_CYCLES = 3
_TO_START = 15  # seconds from a match until the slot's ad and the queue show the start
_FORGOTTEN = 600  # seconds after its last match
_Attempts = Mapping[str, Sequence[Attempt]]


@dataclass
class _Matched:
    """A machine's matches since it last showed a new job."""

    activity: tuple[float, ...]
    cycles: list[tuple[float, Counter[str]]] = field(default_factory=list)  # when, and to whom


class FailingClaims:
    """It goes by whether a machine's signs of work have changed, since its clock may be wrong."""

    def __init__(self) -> None:
        self._machines: dict[str, _Matched] = {}

    def note(self, cycle: Cycle, began: float, pool: Pool, attempts: _Attempts) -> None:
        """The cycles must come once each, in order."""
        matched: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for match in cycle.matches:
            is_plain = not (match.preempted or match.offline)
            if is_plain and match.slot and match.submitter and DEDICATED not in match.submitter:
                matched[match.slot.partition("@")[2] or match.slot][match.submitter] += 1
        activity = _activity({*matched, *self._machines}, pool, attempts)
        self._machines = {
            name: each
            for name, each in self._machines.items()
            if activity.get(name) == each.activity and each.cycles[-1][0] > began - _FORGOTTEN
        }
        for name in matched.keys() & activity.keys():
            own = self._machines.setdefault(name, _Matched(activity[name]))
            own.cycles.append((began, matched[name]))

    def symptoms(self, seen_until: float, attempts: _Attempts) -> Iterator[Symptom]:
        """`seen_until`: the slots and the runs were both read then or later."""
        last_starts = _last_starts(attempts) if self._machines else {}
        for name, each in self._machines.items():
            wasted = [cycle for cycle in each.cycles if cycle[0] <= seen_until - _TO_START]
            if len(wasted) < _CYCLES:
                continue
            since, matches = wasted[0][0], sum((whose for _, whose in wasted), Counter[str]())
            # Else the fault may be their schedd's, or their jobs'.
            if any(last_starts.get(submitter, 0) >= since for submitter in matches):
                figures = {"matches": matches.total(), "cycles": len(wasted), "since": since}
                jobs_of = dict(matches.most_common())
                yield Symptom(
                    code=Code.CLAIMS_FAILING, subject=name, figures=figures, jobs_of=jobs_of
                )


def _has_begun(attempt: Attempt) -> bool:
    is_brand_new = attempt.result is Result.RUNNING and attempt.end - attempt.start < _TO_START
    return attempt.result is not Result.NOT_STARTED and not is_brand_new


def _activity(names: set[str], pool: Pool, attempts: _Attempts) -> dict[str, tuple[float, ...]]:
    """For those that are in the pool: figures, of which one changes whenever a job starts there."""
    newest: dict[str, float] = {}
    for slot in pool.slots if names else ():
        name = machine_of(slot)
        if name in names:
            start = number(slot, "jobstart") if is_working(slot) else 0
            newest[name] = max(start, newest.get(name, 0))
    return {
        name: (
            start,
            max((each.start for each in attempts.get(name, ()) if _has_begun(each)), default=0),
        )
        for name, start in newest.items()
    }


def _last_starts(attempts: _Attempts) -> dict[str, int]:
    """By submitter."""
    starts: dict[str, int] = {}
    for own in attempts.values():
        for attempt in filter(_has_begun, own):
            submitter = attempt.job.submitter
            starts[submitter] = max(attempt.start, starts.get(submitter, 0))
    return starts
