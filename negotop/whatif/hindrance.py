"""What keeps a simulated run from an aim, going by `why` at several moments of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

from negotop.model.aims import Aim, Measure
from negotop.model.capacity import Capacity
from negotop.model.causes import Cause
from negotop.model.codes import Idle
from negotop.model.forecast import Wait
from negotop.pool.state import Pool
from negotop.readable import listing, roughly, short, stamp
from negotop.whatif.waits import asked_about
from negotop.words.answers.inquiry import answer
from negotop.words.answers.log_evidence import LogEvidence
from negotop.words.answers.pool_names import names_in

_MOSTLY = 0.75  # of the moments
_SLIGHT = 0.05  # of the idle cores


def of_the_pool(capacities: Sequence[Capacity]) -> Iterator[str]:
    idle: Counter[Idle] = Counter()
    for capacity in capacities:
        idle.update(capacity.cores.idle)
    causes = [
        (cause, cores) for cause, cores in idle.most_common() if cores > _SLIGHT * idle.total()
    ]
    if causes:
        parts = [f"{roughly(cores / len(capacities))} {cause.label}" for cause, cores in causes]
        yield f"The idle cores would be, on average, {listing(parts, len(Idle))}."
    if causes and causes[0][0] is Idle.UNWANTED:
        yield "What stands in the way is a lack of work: no waiting job wants them."


def of_a_crowd(aim: Aim, pools: Sequence[Pool]) -> Iterator[str]:
    moments = [(pool, _stopped(aim.name, pool)) for pool in pools]
    waiting = [(pool, waits) for pool, waits in moments if waits]
    looks, idle = f"of the {len(pools)} moments that were looked at", len(pools) - len(waiting)
    if idle >= _MOSTLY * len(pools) and aim.measure is not Measure.WAIT:
        yield (
            f"What stands in the way is a lack of work: at {idle} {looks}, nothing kept a job of "
            f"{short(aim.name)} waiting."
        )
        return
    if idle:
        yield f"At {idle} {looks}, nothing kept a job of {short(aim.name)} waiting."
    if not waiting:
        return
    foremost = [(pool, _foremost(waits)) for pool, waits in waiting]
    [(cause, times)] = Counter(wait.cause for _, wait in foremost).most_common(1)
    pool, wait = [each for each in foremost if each[1].cause is cause][times // 2]
    opening = f"At {times} of the others" if idle else f"At {times} {looks}"
    moment = stamp(datetime.fromtimestamp(pool.now))
    yield (
        f"{opening}, a job of {short(aim.name)} would wait because {wait.reason}. "
        f"For example, in the simulated pool at {moment}:"
    )
    called = wait.job if len(pool.schedds) == 1 else f"{wait.schedd}#{wait.job}"
    [example], _ = answer(LogEvidence(called), pool)
    yield from example.lines


def _foremost(waits: list[Wait]) -> Wait:
    """The largest job, of the cause that holds up the most cores."""
    cores: Counter[Cause] = Counter()
    for wait in waits:
        cores.update({wait.cause: wait.cores})
    [(cause, _)] = cores.most_common(1)
    return max((each for each in waits if each.cause is cause), key=lambda each: each.cores)


def _stopped(name: str, pool: Pool) -> list[Wait]:
    names = names_in(pool, name)
    if name not in (*names.groups, *names.submitters):  # it has had no job yet
        return []
    return [each for each in asked_about(name, pool).waits if each.cause is not Cause.NEXT_CYCLE]
