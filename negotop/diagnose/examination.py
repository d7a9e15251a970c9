"""Holds a cycle against the pool while the pool is at hand, since the pool is not kept."""

from collections.abc import Iterator

from msgspec.structs import replace

from negotop.diagnose.by_submitter import CycleView
from negotop.diagnose.cores.capacity import capacity_of
from negotop.diagnose.jobs.counting import Stopped, stopped_jobs
from negotop.diagnose.jobs.expected_starts import ExpectedStarts
from negotop.diagnose.jobs.faults import Faults, faults_in
from negotop.diagnose.jobs.from_pool import with_lasting_causes, with_waiting
from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.jobs.lost_machines import SlotCounts
from negotop.diagnose.jobs.trials import Trials
from negotop.diagnose.jobs.turn_limits import is_starved
from negotop.diagnose.memory import Streaks, match_streaks
from negotop.diagnose.symptoms.recent_runs import RecentRuns
from negotop.diagnose.symptoms.watch import SymptomWatch
from negotop.engine.cycle import Decision
from negotop.engine.stop_reasons import key_of
from negotop.errors import NegotopError
from negotop.match.analysis import Analyst
from negotop.model.causes import Gate
from negotop.model.codes import Origin
from negotop.model.concluded import Memory
from negotop.model.names import ROOT, group_of
from negotop.model.observed import (
    Account,
    Cycle,
    ParallelJob,
)
from negotop.moments import epoch_seconds
from negotop.pool.jobs import charged_name
from negotop.pool.notes import NO_NEGOTIATOR
from negotop.pool.state import Pool

FRESH = 300  # seconds for which a saved pool is taken to show where the cores were
_JUST_NOW = 90  # seconds; cycles are usually a minute apart
_SLACK = 2  # seconds; a log's times are cut to whole ones


def seconds_after(cycle: Cycle, pool: Pool) -> float | None:
    """From the start of the cycle to the reading of the pool."""
    if cycle.origin is Origin.ENGINE:
        return 0
    start = epoch_seconds(cycle.start)
    return None if start is None else pool.now - start


def is_of_its_time(cycle: Cycle, pool: Pool) -> bool:
    seconds = seconds_after(cycle, pool)
    return seconds is not None and -FRESH <= seconds <= FRESH + (cycle.duration or 0)


def is_only_unlisted(cycle: Cycle, pool: Pool) -> bool:
    """A collector that has restarted knows of no negotiator for minutes, while cycles go on."""
    silence = seconds_after(cycle, pool)
    return NO_NEGOTIATOR in pool.notes and silence is not None and abs(silence) <= _JUST_NOW


def examine(
    cycle: Cycle, analyst: Analyst, is_latest: bool = False, decision: Decision | None = None
) -> Cycle:
    """A cycle by itself. `decision` is the engine's, if the cycle is a simulated one."""
    return Examiner(decision).look_at(cycle, analyst, is_latest)


class Examiner:
    """Examines a source's cycles in order. The engine runs once for each reading of the pool."""

    def __init__(self, decision: Decision | None = None, runs: RecentRuns | None = None) -> None:
        self._decision = decision
        self._symptoms = SymptomWatch(runs or RecentRuns())
        self._trials: Trials | None = None
        self._streaks: Streaks = {}
        self._slot_counts = SlotCounts()
        self._expected = ExpectedStarts()
        self._gates: Gates | None = None
        self._stopped: list[Stopped] = []

    def settle(self, cycle: Cycle, analyst: Analyst | None, is_latest: bool) -> Cycle:
        """As `look_at`, for a cycle that is over and will not come again."""
        if cycle.origin is Origin.LOG:
            self._slot_counts.add(cycle)
        if analyst and is_latest:
            self._symptoms.note_matches(cycle, analyst.pool)
        if analyst:
            cycle = self.look_at(cycle, analyst, is_latest)
        self._streaks = match_streaks(cycle, self._streaks)
        if not analyst or not is_latest:
            return cycle
        settled = self._expected.settle(cycle, analyst.pool)
        starting = (each.jobs for each in self._stopped if each.cause.gate is Gate.START)
        self._expected.expect((key_of(job) for jobs in starting for job in jobs), analyst.pool.now)
        return replace(cycle, expected_starts=settled)

    def look_at(self, cycle: Cycle, analyst: Analyst, is_latest: bool) -> Cycle:
        """The cycle with all that the pool adds to it.

        `is_latest`: the pool is the newest that could be had, so it is shown whatever its age.
        """
        pool = analyst.pool
        cycle = self._symptoms.with_reruns(_with_schedd_names(cycle, pool), pool)
        cycle = replace(cycle, parallel_jobs=_parallel_jobs(CycleView(cycle, Memory()), analyst))
        if not is_latest and not (is_of_its_time(cycle, pool) and _is_the_last(cycle, pool)):
            return with_lasting_causes(cycle, Gates(analyst, self._trials_on(pool), Faults()))
        streaks = match_streaks(cycle, self._streaks)
        try:
            gates = self._judge(analyst, faults_in(cycle, streaks, self._slot_counts.loss(pool)))
        except NegotopError as error:  # the log is still worth following
            self._gates, self._stopped = None, []
            return replace(cycle, remarks=(*cycle.remarks, f"the pool is left out: {error}"))
        seconds = seconds_after(cycle, pool) or 0
        capacity = capacity_of(gates, self._stopped, abs(seconds))
        accounts = cycle.accounts or tuple(_priorities(pool))
        cycle = replace(cycle, capacity=capacity, accounts=accounts)
        if not is_latest and -seconds > gates.missed.interval + _SLACK:  # others came between
            return with_lasting_causes(cycle, gates)
        return with_waiting(self._symptoms.with_symptoms(cycle, analyst), gates, self._stopped)

    def _trials_on(self, pool: Pool) -> Trials:
        if not self._trials or self._trials.pool is not pool:
            self._trials = Trials(pool, self._decision)
        return self._trials

    def _judge(self, analyst: Analyst, faults: Faults) -> Gates:
        """Takes every job through the gates, unless nothing has changed since it last did."""
        gates = self._gates
        if not gates or gates.analyst is not analyst or gates.faults != faults:
            gates = self._gates = Gates(analyst, self._trials_on(analyst.pool), faults)
            self._stopped = stopped_jobs(gates)
        return gates


def _is_the_last(cycle: Cycle, pool: Pool) -> bool:
    """No cycle began between it and the reading of the pool, whose state is of no earlier one."""
    ended = pool.now - (seconds_after(cycle, pool) or 0) + (cycle.duration or 0) + _SLACK
    last = pool.last_cycle or pool.now - pool.config.number("NEGOTIATOR_INTERVAL")
    return ended >= min(last, pool.now)


def _with_schedd_names(cycle: Cycle, pool: Pool) -> Cycle:
    names = {ad.address: ad.schedd for ad in pool.submitters if ad.address}
    if cycle.origin is not Origin.LOG or not names:
        return cycle
    turns = (
        replace(turn, schedd_name=names.get(turn.schedd or "", turn.schedd_name))
        for turn in cycle.turns
    )
    return replace(cycle, turns=tuple(turns))


def _priorities(pool: Pool) -> Iterator[Account]:
    """These change slowly, unlike the rest of an account."""
    for name in dict.fromkeys(ad.name for ad in pool.submitters):
        if name in pool.accounts:
            yield replace(pool.accounts[name], usage=None, share=None, entitled=None)


def _parallel_jobs(view: CycleView, analyst: Analyst) -> tuple[ParallelJob, ...]:
    """One for each dedicated scheduler in the cycle: the first that names a group, if any does."""
    root = view.groups.get(ROOT)
    if not root:
        return ()
    chosen: dict[str, ParallelJob] = {}
    for job in analyst.parallel_jobs:
        # The log never names the dedicated scheduler while the root group is starved.
        if job.submitter not in view.stories and not is_starved(root):
            continue
        key = group_of(charged_name(job.ad), view.groups)
        group = None if key == ROOT else view.groups[key].name
        earlier = chosen.get(job.submitter)
        if earlier is None or (group and not earlier.group):
            chosen[job.submitter] = ParallelJob(
                job=job.id, submitter=job.submitter, group=group, nodes=job.nodes
            )
    return tuple(chosen.values())
