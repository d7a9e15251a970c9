"""What would make room for a wide job that smaller ones keep out, proven by forecasts."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from negotop.classad.classads import number
from negotop.match.analysis import Analyst
from negotop.match.inventory import Unit
from negotop.model.answers import Answer, Remedy
from negotop.model.forecast import Forecast
from negotop.pool.jobs import Job
from negotop.readable import count
from negotop.sim.changes.apply import apply_changes
from negotop.sim.setup import Setup
from negotop.sim.startd.defrag import runs_defrag
from negotop.whatif.forecasts import forecast
from negotop.whatif.runs import Watch
from negotop.words.answers.for_owners import as_a_request
from negotop.words.answers.pool_names import full_name
from negotop.words.forecast import in_brief

_STARVES = 1800  # seconds that it would still wait
_GAIN = 2  # a remedy makes the likely wait so many times shorter


def room_for(answer: Answer, today: Forecast, setup: Setup, watch: Watch) -> tuple[Remedy, ...]:
    """`today` is the forecast for what the answer is about."""
    if not answer.needs_room or not len(today.waits) == len(today.hopeful) == 1:
        return ()
    remedies = tuple(_proven(answer.subject, today, setup, watch))
    if not remedies or not answer.is_for_owner:
        return remedies
    [wait] = today.waits
    return (as_a_request(remedies[0], full_name(wait.schedd, wait.job, setup.pool), 1, wait.cause),)


def _proven(name: str, today: Forecast, setup: Setup, watch: Watch) -> Iterator[Remedy]:
    [wait] = today.waits
    likely = inf if wait.start.likely is None else wait.start.likely
    if likely < _STARVES:
        return
    queue = setup.pool.idle[wait.submitter, wait.schedd]
    job = next(each for each in queue if each.id == wait.job)
    for action, change, changed in _candidates(job, setup):
        then = forecast(changed, name, None, watch)
        start = then.waits[0].start
        if start.likely is not None and start.late is not None and _GAIN * start.likely <= likely:
            evicted = then.evictions - today.evictions
            victims = f"about {count(evicted, 'running job')}" if evicted > 0 else "no job"
            outlook = f"would start in about {in_brief(start)}"
            result = f"it {outlook}. That would evict {victims}"
            request = f"Could you have a machine drained for it? Then {result}."
            yield Remedy(change=change, effect=f"If you {action}, {result}.", request=request)


def _candidates(job: Job, setup: Setup) -> Iterator[tuple[str, str | None, Setup]]:
    """What to do, the same as --set takes it, and the setup once that is done."""
    analyst = Analyst(setup.pool)
    inventory = analyst.inventory
    units = list(inventory.each(analyst.fit(job).takes & inventory.divisible))
    if not units:
        return
    machine = min(units, key=_cores_in_use).machine
    action = f"run `condor_drain -resume-on-completion {machine}`"
    yield action, None, replace(setup, drains=(machine,))
    if not runs_defrag(setup.pool.config):
        change = "DEFRAG_DRAINING_MACHINES_PER_HOUR=6"
        action = f"run condor_defrag with {change.replace('=', ' = ')}"
        yield action, change, apply_changes(setup, [change])


def _cores_in_use(unit: Unit) -> float:
    return sum(number(child, "cpus") for child in unit.children)
