"""What the last logged cycle shows to be wrong, which no pool's ads would show."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from negotop.diagnose.by_submitter import CycleView
from negotop.diagnose.jobs.lost_machines import Loss
from negotop.diagnose.jobs.turn_limits import TurnLimits
from negotop.diagnose.memory import Streaks, looping_jobs
from negotop.model.causes import Cause
from negotop.model.codes import Origin, Rejected, State, Stop
from negotop.model.concluded import Memory
from negotop.model.observed import Cycle

_OF_A_STOP = {Stop.ERROR: Cause.SCHEDD_ERROR, Stop.DEADLINE: Cause.TIME_LIMIT}


class Faults(NamedTuple):
    of_everyone: Cause | None = None
    of_submitters: Mapping[str, Cause] = {}
    # By submitter: the jobs that are matched cycle after cycle, and the slots that they now got.
    loops: Mapping[str, set[str | None]] = {}
    limits: Mapping[str, Cause] = {}  # that stopped each submitter
    has_cycled: bool = False  # so the negotiator is up, whatever the collector knows of it
    loss: Loss | None = None  # of machines, which may soon be back


def faults_in(cycle: Cycle, streaks: Streaks, loss: Loss | None) -> Faults:
    loops: dict[str, set[str | None]] = {}
    looping = {name: set(jobs) for name, jobs in looping_jobs(streaks, cycle).items()}
    for match in cycle.matches if looping else ():
        if match.submitter and match.job in looping.get(match.submitter, ()):
            loops.setdefault(match.submitter, set()).update((match.job, match.slot))
    stopped = {
        each.submitter: _OF_A_STOP[each.stop] for each in cycle.turns if each.stop in _OF_A_STOP
    }
    return Faults(
        of_everyone=Cause.COLLECTOR_DOWN if cycle.state is State.ABORTED else None,
        of_submitters=stopped,
        loops=loops,
        limits=dict(_limits_in(cycle)),
        has_cycled=cycle.origin is Origin.LOG,
        loss=loss,
    )


def _limits_in(cycle: Cycle) -> Iterator[tuple[str, Cause]]:
    view = CycleView(cycle, Memory())
    limits = TurnLimits(view)
    for name, story in view.stories.items():
        if limits.is_at_its_quota(story.group):
            yield name, Cause.GROUP_QUOTA
        elif any(turn.stop is Stop.CEILING for turn in story.last_turns):
            yield name, Cause.CEILING
        elif any(each.why is Rejected.CONCURRENCY_LIMIT for each in story.rejections):
            yield name, Cause.CONCURRENCY_LIMIT
