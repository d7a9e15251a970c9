"""The idle cores of a machine that fails its jobs are not about to be used."""

from collections import Counter
from collections.abc import Iterable
from operator import attrgetter

from msgspec.structs import replace

from negotop.diagnose.cores.capacity import merged
from negotop.model.capacity import Capacity, Machine, Portion, ResourceUse
from negotop.model.codes import Code, Idle
from negotop.model.observed import Symptom

_DETAILS = {
    Code.BLACK_HOLE: "jobs fail on it that succeed elsewhere",
    Code.CLAIMS_FAILING: "its matches come to nothing",
}
_HOPEFUL = (Idle.NEXT_CYCLE, Idle.BETWEEN_JOBS)


def with_bad_machines(capacity: Capacity, symptoms: Iterable[Symptom]) -> Capacity:
    details = {each.subject: _DETAILS[each.code] for each in symptoms if each.code in _DETAILS}
    if not details:
        return capacity
    bad = (machine for machine in capacity.machines if machine.name in details)
    hopeful = [each for machine in bad for each in machine.portions if each.cause in _HOPEFUL]
    return replace(
        capacity,
        machines=tuple(_relabelled(each, details.get(each.name)) for each in capacity.machines),
        cores=_moved(capacity.cores, hopeful, "cores"),
        gpus=_moved(capacity.gpus, (each for each in hopeful if not each.gpu_cause), "gpus"),
        memory=_moved(capacity.memory, hopeful, "memory"),
    )


def _relabelled(machine: Machine, detail: str | None) -> Machine:
    if not detail:
        return machine
    portions = (
        replace(each, cause=Idle.NOT_STARTING, detail=detail) if each.cause in _HOPEFUL else each
        for each in machine.portions
    )
    return Machine(machine.name, merged(list(portions)))


def _moved(use: ResourceUse, portions: Iterable[Portion], resource: str) -> ResourceUse:
    idle: Counter[Idle] = Counter(use.idle)
    for cause, amount in map(attrgetter("cause", resource), portions):
        idle[cause] -= amount
        idle[Idle.NOT_STARTING] += amount
    return replace(use, idle={cause: idle[cause] for cause in Idle if idle[cause] > 0})
