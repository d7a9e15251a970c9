"""One cycle at a glance: is the pool healthy, and is it full?"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from negotop.diagnose.standings import pool_standing
from negotop.model.codes import LEVELS, Level, Scope
from negotop.model.concluded import Explained, Finding
from negotop.model.monitoring import Checkup
from negotop.readable import count, number, sentence, span
from negotop.words.cores import busy_in_words, idle_in_words

_WORTH_SAYING = 20  # seconds; a reading so far off may be of another cycle


class Health(NamedTuple):
    level: Level | None  # None if nothing is wrong
    load: str
    troubles: str


def health_of(explained: Explained, alarm: Finding | None) -> Health:
    findings = [each for each in (alarm, *explained.findings) if each]
    of_the_pool, of_users = _by_scope(findings)
    kinds = {each.code: each.level for each in of_the_pool}
    levels = Counter(kinds.values())
    level = min(levels, key=LEVELS.index, default=None)
    troubles = [code.replace("-", " ") for code in kinds if kinds[code] is Level.FAULT][:1]
    if levels[Level.FAULT] > 1:
        troubles = [count(levels[Level.FAULT], "fault")]
    if levels[Level.WARNING]:
        troubles.append(count(levels[Level.WARNING], "warning"))
    if of_users:
        troubles.append(f"{count(len({each.subject for each in of_users}), 'user')} in trouble")
    return Health(level, _load(explained), ", ".join(troubles) or "no warnings")


def _by_scope(findings: Iterable[Finding]) -> tuple[tuple[Finding, ...], ...]:
    """The warnings and faults: the pool's, and the users'."""
    troubles = [each for each in findings if each.level is not Level.INFO]
    return tuple(tuple(each for each in troubles if each.scope is scope) for scope in Scope)


def checkup_of(
    explained: Explained, alarm: Finding | None, age: float, last_change: str = ""
) -> Checkup:
    """Once cycles have stopped, the last one no longer speaks for the present."""
    if alarm:
        return Checkup(troubles=(alarm,), last_change=last_change, cycle_age=age)
    cycle, capacity = explained.cycle, explained.cycle.capacity
    pool = pool_standing(explained)
    figures = {
        "cycle_duration": cycle.duration,
        "matches": cycle.total_matches,
        "rejections": cycle.total_rejections,
        "waiting_jobs": (pool.waiting or 0) if capacity else pool.waiting,
        "running_cores": pool.running,
        "idle_cores": sum(capacity.cores.idle.values()) if capacity else None,
    }
    load = [_load(explained), idle_in_words(capacity) if capacity else ""]
    if capacity and capacity.age >= _WORTH_SAYING:
        load.append(f"The slots were read {span(capacity.age)} apart from the cycle.")
    of_the_pool, of_users = _by_scope(explained.findings)
    return Checkup(
        troubles=of_the_pool,
        users_troubles=of_users,
        last_change=last_change,
        load=" ".join(filter(None, load)),
        cycle_age=age,
        figures=figures,
    )


def _load(explained: Explained) -> str:
    cycle = explained.cycle
    if cycle.was_full and not cycle.capacity:
        return "The pool is full, and jobs are waiting."
    pool = pool_standing(explained)
    if not explained.submitters and cycle.complete:
        waiting = "no jobs waiting" if cycle.capacity else "no submitter had a turn"
    elif pool.waiting is None:
        waiting = "the log does not show how many jobs wait"
    elif pool.waiting_exact:
        waiting = f"{count(pool.waiting, 'job') if pool.waiting else 'no jobs'} waiting"
    else:
        waiting = f"at least {count(pool.waiting, 'job')} waiting"
    if cycle.capacity:
        return f"{busy_in_words(cycle.capacity)}, {waiting}."
    if pool.usage is None or pool.entitled is None:
        return sentence(waiting)
    return f"{number(round(pool.usage))} of {count(pool.entitled, 'core')} in use, {waiting}."
