"""Writes the symptoms into a source's cycles."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from negotop.diagnose.symptoms.bad_machines import with_bad_machines
from negotop.diagnose.symptoms.black_holes import black_holes
from negotop.diagnose.symptoms.failing_claims import FailingClaims
from negotop.diagnose.symptoms.failing_jobs import held_jobs, repeated_failures
from negotop.diagnose.symptoms.over_requesting import over_requesting
from negotop.diagnose.symptoms.recent_runs import RecentRuns
from negotop.match.analysis import Analyst
from negotop.model.codes import Reality
from negotop.model.observed import Cycle, Symptom
from negotop.moments import epoch_seconds
from negotop.past.attempts import Attempt, attempts_by_machine
from negotop.pool.state import Pool

_LATELY = 120  # seconds, or this many intervals, whichever is longer
_INTERVALS = 4


class SymptomWatch:
    def __init__(self, runs: RecentRuns) -> None:
        self._runs = runs
        self._claims = FailingClaims()
        self._version = 0
        self._attempts: dict[str, Sequence[Attempt]] = {}
        self._of_the_runs: list[Symptom] = []

    def with_reruns(self, cycle: Cycle, pool: Pool) -> Cycle:
        """A job that is matched again because it ran and came back is in no loop of matches."""
        lately = max(_LATELY, _INTERVALS * pool.config.number("NEGOTIATOR_INTERVAL"))
        began = epoch_seconds(cycle.start)
        rerun = (
            self._runs.rerun(cycle.matches, began - lately) if began and self._runs.asked else {}
        )
        return replace(cycle, rerun=rerun) if rerun else cycle

    def note_matches(self, cycle: Cycle, pool: Pool) -> None:
        """For each cycle as it happens, once it is over."""
        began = epoch_seconds(cycle.start)
        if began and self._runs.asked:
            self._look_at_the_runs()
            self._claims.note(cycle, began, pool, self._attempts)

    def with_symptoms(self, cycle: Cycle, analyst: Analyst) -> Cycle:
        """For a cycle that has its capacity."""
        is_all_made_up = analyst.pool.reality is Reality.SIMULATED and not self._runs.asked
        if is_all_made_up or not cycle.capacity:
            return cycle
        symptoms = (
            *self._of_followed_runs(analyst),
            *held_jobs(analyst.pool, self._runs.jobs),
            *over_requesting(analyst.pool, analyst.inventory, cycle.capacity),
        )
        return replace(
            cycle, symptoms=symptoms, capacity=with_bad_machines(cycle.capacity, symptoms)
        )

    def _of_followed_runs(self, analyst: Analyst) -> Iterator[Symptom]:
        if not self._runs.asked:
            return
        self._look_at_the_runs()
        here = {unit.machine for unit in analyst.inventory.units.values()}
        yield from (each for each in self._of_the_runs if not each.jobs_of or each.subject in here)
        seen_until = min(analyst.pool.now, max(self._runs.asked.values()))
        yield from self._claims.symptoms(seen_until, self._attempts)

    def _look_at_the_runs(self) -> None:
        runs = self._runs
        if self._version != runs.version:
            self._version, now = runs.version, max(runs.asked.values())
            self._attempts = dict(attempts_by_machine(runs.jobs, runs.asked))
            self._of_the_runs = [*black_holes(self._attempts), *repeated_failures(runs.jobs, now)]
