"""Gives `why` the dashboard's cycles, up to the one on view, in place of a log."""

from contextlib import suppress

from negotop.errors import NegotopError
from negotop.model.observed import Cycle
from negotop.pipeline.desk import Tell, View
from negotop.pipeline.history import History
from negotop.readable import count, stamp
from negotop.words.answers.log_evidence import LogEvidence

_MOST_RECORDS = 100_000  # in the cycles that are read for one answer; they take a second or two
_OF_ANY_CYCLE = 40


def evidence_in(
    history: History, view: View, logged: LogEvidence, tell: Tell, only_the_last: bool
) -> list[str]:
    """Returns remarks on what was left out."""
    assert view.explained
    most = 1 if only_the_last else 1 + _MOST_RECORDS // _size_of(view.explained.cycle)
    first = max(0, view.position + 1 - most)
    for position in range(first, view.position):
        tell("reading the cycles")
        with suppress(NegotopError):  # it is damaged, or was dropped for room
            logged.add(history.read(position))
    logged.add(view.explained)
    status = history.status
    if view.is_the_newest:
        logged.alarm, logged.last_words = status.alarm, status.last_words
    if status.loading is not None:
        return ["the log is still being read, so some cycles are left out"]
    if first and logged.first and not only_the_last:
        since = stamp(logged.first.cycle.start)
        return [f"this goes by {count(most, 'cycle')} from {since}; `negotop why` reads them all"]
    return []


def _size_of(cycle: Cycle) -> int:
    machines = cycle.capacity.machines if cycle.capacity else ()
    events = 5 * len(cycle.turns) + len(cycle.matches) + len(cycle.rejections)
    return _OF_ANY_CYCLE + events + sum(len(each.portions) for each in machines)
