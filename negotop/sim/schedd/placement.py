"""What the schedds make of one cycle's matches, at once: the jobs that they start, and where."""

from collections.abc import Callable, Mapping
from random import Random
from typing import NamedTuple

from negotop.classad.classads import Ad, flag
from negotop.engine.cycle import Decision
from negotop.engine.negotiation import Assignment
from negotop.engine.stop_reasons import JobKey, key_of
from negotop.pool.slot_ads import is_claimed, is_partitionable, name_of
from negotop.pool.state import Pool
from negotop.sim.clock import Clock
from negotop.sim.schedd.claims import Claims, Occupant
from negotop.sim.schedd.line import Line
from negotop.sim.schedd.queues import Queues, queue_of
from negotop.sim.startd.machines import MachinesForAMoment


class Placement(NamedTuple):
    starts: dict[JobKey, str]  # each job's slot: by its match, or on what a match leaves over
    before: Mapping[str, Ad]  # the matched slots, by name
    left: Mapping[str, Ad]  # the same once those jobs are on them
    awake: list[Assignment]  # the matches that can be claimed


class _StoppedClock(Clock):
    def after(self, seconds: float, action: Callable[[], None]) -> None:
        """Nothing comes after the moment, so nothing is kept for then."""


def place(pool: Pool, decision: Decision) -> Placement:
    assignments = decision.assignments
    names = {name for each in assignments for name in (each.slot, *each.evicts)}
    named = zip(map(name_of, pool.slots), pool.slots, strict=True) if names else ()
    slots = {name: slot for name, slot in named if name in names}
    # A match to an offline slot only asks for the machine to be woken.
    assignments = [each for each in assignments if not flag(slots[each.slot], "offline")]
    queues = Queues()
    for queue in {queue_of(each.job) for each in assignments}:
        line = decision.groundwork.call(("line", queue), Line, pool.idle[queue])
        queues.adopt_line(queue, line.copy())
    machines = MachinesForAMoment(list(slots.values()), pool.config, decision.table)
    claims = Claims(pool, machines, queues, _StoppedClock(pool.now), Random(0))
    for name, slot in slots.items():
        if is_claimed(slot) and not is_partitionable(slot):
            claims.adopt(Occupant(("", ""), pool.now, None, [name]), 1, is_counted=True)
    claims.accept(assignments)
    waiting = set(map(key_of, queues))
    placed = {key_of(each.job): each.slot for each in assignments} | claims.placed
    starts = {key: slot for key, slot in placed.items() if key not in waiting}
    return Placement(starts, slots, machines.slots, assignments)
