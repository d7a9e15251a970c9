"""Each machine as it stands to one job, in the classes that `why` counts."""

from collections.abc import Iterator, Sequence

from negotop.diagnose.jobs.fit_details import failure_of, in_the_way
from negotop.match.analysis import Analyst
from negotop.match.census import Census
from negotop.match.masks import members
from negotop.match.objections import Objection, shortages
from negotop.model.capacity import Machine
from negotop.model.codes import Verdict
from negotop.model.tickets import MachineFit
from negotop.pool.jobs import Job


def machine_fits(analyst: Analyst, job: Job, machines: Sequence[Machine]) -> list[MachineFit]:
    """The class that comes nearest to running it first; in each, the most idle cores first."""
    census = analyst.census(job)
    left = {machine.name: machine for machine in machines}
    fits = []
    for verdict, units in census.units.items():
        names = dict.fromkeys(unit.machine for unit in census.inventory.each(units))
        own = [left.pop(name) for name in names if name in left]
        own.sort(key=lambda machine: -sum(portion.cores for portion in machine.idle))
        objections = _objections(census, verdict)
        for machine in own:
            objection = objections.get(machine.name)
            text = failure_of(analyst, census, objection).predicate if objection else ""
            fits.append(MachineFit(machine=machine, verdict=verdict, objection=text))
    return fits


def _objections(census: Census, verdict: Verdict) -> dict[str, Objection]:
    """By machine, each narrowed to that machine's own slots."""
    narrowed: dict[str, Objection] = {}
    for objection in _of_the_class(census, verdict):
        for row in members(objection.rows):
            machine = census.inventory.units[row + objection.is_about_leftovers].machine
            earlier = narrowed.setdefault(machine, objection._replace(rows=0, machines=1))
            if earlier.clause == objection.clause:
                narrowed[machine] = earlier._replace(rows=earlier.rows | 1 << row)
    return narrowed


def _of_the_class(census: Census, verdict: Verdict) -> Iterator[Objection]:
    return shortages(census, verdict) if verdict is Verdict.BUSY else in_the_way(census, verdict)
