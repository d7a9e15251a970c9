"""When a warning or a fault begins, and when it is known to have cleared."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from negotop.model.causes import Cause
from negotop.model.codes import Code, Level, State, Stop
from negotop.model.concluded import Explained, Finding
from negotop.model.monitoring import Trouble
from negotop.model.observed import Cycle

_NEED_THE_POOL = (
    *(Code.NEVER_FITS, Code.REFUSED, Code.BROKEN, Code.PARALLEL_OUTSIDE_GROUPS),
    *(Code.BLACK_HOLE, Code.CLAIMS_FAILING, Code.OVER_REQUESTING),
    *(Code.HOLD_LOOP, Code.FAILING_JOBS, Code.HELD_JOBS),
)
_Key = tuple[Code, str | None, Level]


class Turning(NamedTuple):
    """A trouble has begun, or has cleared."""

    trouble: Trouble
    finding: Finding | None  # that it began with; None if it has cleared


class Troubles:
    def __init__(self, active: Iterable[Trouble], has_a_pool: bool) -> None:
        self._active = {_key(each): each for each in active}
        self._has_a_pool = has_a_pool
        self._last_state: State | None = None

    @property
    def active(self) -> tuple[Trouble, ...]:
        return tuple(self._active.values())

    def after(self, explained: Explained, alarm: Finding | None = None) -> list[Turning]:
        """What a new cycle begins and clears. It may be the last before the `alarm`."""
        found = {_key(each) for each, _ in _troubles_in(filter(None, (*explained.findings, alarm)))}
        gone = [each for key, each in self._active.items() if key not in found]
        cleared = [each for each in gone if self._would_show(each, explained.cycle)]
        for trouble in cleared:
            del self._active[_key(trouble)]
        self._last_state = explained.cycle.state
        return [*(Turning(each, None) for each in cleared), *self.begin(explained.findings)]

    def begin(self, findings: Iterable[Finding]) -> list[Turning]:
        found = dict(_troubles_in(findings))
        begun = [Turning(each, found[each]) for each in found if _key(each) not in self._active]
        self._active |= {_key(each): each for each in found}
        return begun

    def _would_show(self, trouble: Trouble, cycle: Cycle) -> bool:
        """Silence is no recovery: a cycle that was cut short, or lacks the pool, says little."""
        if cycle.state is State.PARTIAL:
            return self._last_state is State.PARTIAL and trouble.code is not Code.NEGOTIATOR_DOWN
        if trouble.code in (Code.NEGOTIATOR_DOWN, Code.LOG_GAP, Code.LONG_INTERVAL):
            return True
        if cycle.state is State.ABORTED:
            return False
        if trouble.code is not Code.SCHEDD_ERROR and _is_out_of_sight(trouble.subject, cycle):
            return False
        lacks_the_pool = self._has_a_pool and cycle.waiting is None
        own = (each for each in cycle.waiting or () if each.submitter == trouble.subject)
        is_in_doubt = lacks_the_pool or any(each.cause is Cause.UNKNOWN for each in own)
        return not (is_in_doubt and trouble.code in _NEED_THE_POOL)


def _key(trouble: Trouble) -> _Key:
    """It is the same trouble when it spreads from one user to the pool."""
    return trouble.code, trouble.subject, trouble.level


def _is_out_of_sight(submitter: str | None, cycle: Cycle) -> bool:
    """Whether a schedd that has its jobs did not answer the negotiator, or did not answer us."""
    if cycle.capacity and submitter in cycle.capacity.out_of_sight:
        return True
    return any(turn.submitter == submitter and turn.stop is Stop.ERROR for turn in cycle.turns)


def _troubles_in(findings: Iterable[Finding]) -> Iterator[tuple[Trouble, Finding]]:
    for finding in findings:
        if finding.level is not Level.INFO:
            yield (
                Trouble(
                    code=finding.code,
                    subject=finding.subject,
                    level=finding.level,
                    scope=finding.scope,
                ),
                finding,
            )
