"""A job's census in words: what each machine is to it, and who holds those that would take it."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from negotop.diagnose.jobs.fit_details import failure_of
from negotop.match.analysis import FORBIDDING, Analyst
from negotop.match.census import Census
from negotop.match.objections import objections, shortages
from negotop.model.answers import ITEM
from negotop.model.codes import Verdict
from negotop.pool.draining import drain_in_words
from negotop.pool.slot_ads import broken_by
from negotop.readable import agree, clip, count, listing

_MOST_OBJECTIONS = 3
_ONE_LINE = 110  # characters


class MachineCount(NamedTuple):
    machines: int
    predicate: str


def census_lines(analyst: Analyst, census: Census) -> list[str]:
    parts = [part for verdict in census.machines for part in _parts(analyst, census, verdict)]
    total = sum(census.counts.values())
    if not parts:
        return []
    if len(parts) == 1:
        who = {1: "The only machine", 2: "Both machines"}.get(total, f"All {total:,} machines")
        return [f"{who} {parts[0].predicate}."]
    clauses = [f"{part.machines:,} {part.predicate}" for part in parts]
    if sum(map(len, clauses)) <= _ONE_LINE and not any(":" in clause for clause in clauses):
        return [f"Of {total:,} machines, {listing(clauses, len(clauses))}."]
    return [f"Of {total:,} machines:", *(f"{ITEM}{clause}." for clause in clauses)]


def nearest_in_words(analyst: Analyst, census: Census) -> list[str]:
    """Only the machines that come nearest to running it."""
    parts = _parts(analyst, census, census.verdict) if census.verdict in census.machines else ()
    return [f"{count(part.machines, 'machine')} {part.predicate}." for part in islice(parts, 2)]


def _parts(analyst: Analyst, census: Census, verdict: Verdict) -> Iterator[MachineCount]:
    machines = census.counts[verdict]
    if verdict in FORBIDDING or verdict is Verdict.FITS_IF_DRAINED:
        yield from _objecting(analyst, census, verdict)
        return
    if verdict is Verdict.BUSY:
        yield from _busy(analyst, census)
        return
    are = agree(machines, "are")
    units = list(census.inventory.each(census.units[verdict]))
    match verdict:
        case Verdict.FITS:
            predicate = f"{agree(machines, 'have')} room for it now"
        case Verdict.DRAINING:
            by_machine = {unit.machine: unit.slot for unit in units}
            drain = drain_in_words(list(by_machine.values()), analyst.pool.now)
            predicate = f"{are} draining ({drain})" if drain else f"{are} draining"
        case Verdict.BROKEN:
            reasons = dict.fromkeys(f'"{clip(broken_by(unit.slot) or "", 100)}"' for unit in units)
            predicate = f"{are} broken ({listing(list(reasons), 2)})"
        case Verdict.EXCLUDED:
            predicate = f"would suit it, but {are} kept from it by {listing(census.barriers)}"
        case _:
            predicate = f"{are} offline"
    yield MachineCount(machines, predicate)


def _busy(analyst: Analyst, census: Census) -> Iterator[MachineCount]:
    """Where cores are free, something else has run out."""
    short_of = list(islice(shortages(census, Verdict.BUSY), _MOST_OBJECTIONS))
    full = census.counts[Verdict.BUSY] - sum(objection.machines for objection in short_of)
    if full:
        yield MachineCount(full, f"{agree(full, 'suit')} it and {agree(full, 'are')} busy")
    for objection in short_of:
        predicate = failure_of(analyst, census, objection).predicate
        yield MachineCount(
            objection.machines, f"{agree(objection.machines, 'suit')} it but {predicate}"
        )


def _objecting(analyst: Analyst, census: Census, verdict: Verdict) -> Iterator[MachineCount]:
    left = census.counts[verdict]
    is_final = verdict in FORBIDDING
    found = objections(census, verdict) if is_final else shortages(census, verdict)
    # Why the others are out matters little, if some machines come nearer to running it.
    most = _MOST_OBJECTIONS if verdict is census.verdict or not is_final else 1
    for objection in islice(found, most):
        predicate = failure_of(analyst, census, objection).predicate
        if not is_final:
            predicate = f"could run it if empty, but {predicate}"
        yield MachineCount(objection.machines, predicate)
        left -= objection.machines
    if left and verdict is Verdict.REFUSED:
        yield MachineCount(left, f"{agree(left, 'refuse')} it by another clause of START")
    elif left and is_final:
        yield MachineCount(left, f"{agree(left, 'do')} not suit it in other ways")
    elif left:
        yield MachineCount(left, "could run it if empty")
