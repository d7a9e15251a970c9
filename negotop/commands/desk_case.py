"""Answers the dashboard's questions about one moment, as `why` and `when` do."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from threading import RLock
from typing import TYPE_CHECKING

from msgspec.structs import replace

from negotop.commands.desk_forecasts import outlook_of
from negotop.commands.desk_pools import Kind, PoolAtHand
from negotop.diagnose.selection import standing_named, waiting_of
from negotop.errors import NegotopError
from negotop.model.answers import Answer
from negotop.model.codes import Basis, Origin
from negotop.model.concluded import Memory
from negotop.model.names import WHOLE_POOL
from negotop.model.tickets import OWN, JobList, MachineList, Outlook, Reply
from negotop.output.layout import notes, unwrapped
from negotop.output.why import answer_lines
from negotop.pipeline.desk import Tell, View
from negotop.pipeline.evidence import evidence_in
from negotop.pipeline.history import History
from negotop.pipeline.messages import Mode
from negotop.pipeline.recorded_pool import without_what_has_moved
from negotop.pool.jobs import Job, is_waiting, offer_order
from negotop.pool.state import Pool
from negotop.readable import clock, stamp
from negotop.words import moments
from negotop.words.answers.inquiry import answer
from negotop.words.answers.job_ids import cluster_by_schedd
from negotop.words.answers.log_evidence import LogEvidence
from negotop.words.answers.subjects import JobName
from negotop.words.lists.from_pool import Lists
from negotop.words.lists.jobs import sets_in_the_cycle

if TYPE_CHECKING:
    from negotop.commands.desk import FindPool
    from negotop.commands.inputs import Inputs


class OpenCase:
    """Its pool is read once, so that the list of jobs and every answer tell one story."""

    def __init__(
        self, history: History, view: View, find_pool: "FindPool | None", inputs: "Inputs | None"
    ) -> None:
        self._history = history
        self._view = view
        self._find_pool = find_pool
        self._inputs = inputs
        self._lock = RLock()  # each question has a thread of its own
        self._is_open = False
        self._at_hand: PoolAtHand | None = None
        self._problem: str | None = None
        self._lists: Lists | None = None

    def _open(self, tell: Tell) -> PoolAtHand | None:
        with self._lock:
            if not self._is_open:
                self._problem = self._read_the_pool(tell)
                self._is_open = True
        return self._at_hand

    def _read_the_pool(self, tell: Tell) -> str | None:
        """Returns why it could not be read."""
        try:
            self._at_hand = self._find_pool(self._view, tell) if self._find_pool else None
        except NegotopError as error:
            if not self._view.explained:
                raise
            return str(error)
        return None

    def jobs(self, name: str, tell: Tell) -> JobList:
        at_hand, explained = self._open(tell), self._view.explained
        if name == OWN and not at_hand:
            raise NegotopError(self._problem or "your own jobs are in the pool; start with --pool")
        if at_hand:
            tell("finding each job's cause")
            with self._lock:
                sets = self._lists_of(at_hand, tell).jobs(name)
        else:
            chosen = standing_named(explained, name) if explained else None
            records = waiting_of(explained, chosen) if explained and chosen else []
            sets = sets_in_the_cycle(explained, records) if explained else []
        return JobList(sets=sets, moment=self._moment, caveats=list(self._caveats()))

    def why(self, name: str, tell: Tell) -> Reply:
        at_hand = self._open(tell)
        logged, remarks_on_the_log = self._evidence(name, tell)
        pool = at_hand.pool if at_hand else None
        if at_hand and logged.job:
            pool = _as_it_bears_on(logged.job, at_hand)
        tell("working out why")
        answers, remarks = answer(logged, pool, at_hand.asker if at_hand else None)
        if self._is_simulated:
            answers = [replace(each, basis=Basis.SIMULATED) for each in answers]
        now = at_hand.now if at_hand else datetime.now()
        with unwrapped():
            told = [line for each in answers for line in ("", *_lines_of(each, now))]
            asides = list(filter(None, notes([*remarks.bearing, *remarks_on_the_log])))
        subject = answers[0].subject
        waiting = (each.subject for each in answers if pool and _first_waiting(each.subject, pool))
        is_a_crowd = not logged.job and (answers[0].jobs is not None or subject in logged.trackers)
        return Reply(
            answers=answers,
            paragraphs=told[1:],
            notes=asides,
            moment=self._moment,
            caveats=list(self._caveats()),
            job=next(waiting, None),
            crowd=subject if is_a_crowd else None,
        )

    def when(self, reply: Reply, tell: Tell) -> Outlook:
        at_hand = self._open(tell)
        return outlook_of(reply, at_hand, tell) if at_hand else Outlook()

    def machines(self, job: str, tell: Tell) -> MachineList:
        at_hand = self._open(tell)
        first = _first_waiting(job, at_hand.pool) if at_hand else None
        if not at_hand or not first:
            raise NegotopError(f"{job} is not among the waiting jobs of {self._moment}")
        tell("holding the job against each machine")
        with self._lock:
            fits = self._lists_of(at_hand, tell).machines(first)
        return MachineList(job=first.id, fits=fits, moment=self._moment)

    def _lists_of(self, at_hand: PoolAtHand, tell: Tell) -> Lists:
        if not self._lists:
            logged, _ = self._evidence(WHOLE_POOL, tell)
            self._lists = Lists(logged, at_hand.pool, at_hand.asker)
        return self._lists

    def _evidence(self, name: str, tell: Tell) -> tuple[LogEvidence, list[str]]:
        """As much of the cycles as `why` reads beside such a pool, with any remarks on that."""
        view, logged = self._view, LogEvidence(name)
        kind = self._at_hand.kind if self._at_hand else None
        if not view.explained or kind is Kind.SNAPSHOT:
            return logged, []
        if kind is Kind.SIMULATED:  # its cycles are judged each by itself, and are no log
            logged.latest = replace(view.explained, recalled=Memory())
            return logged, []
        if kind is Kind.ASKED and view.explained.cycle.origin is Origin.COLLECTOR:
            return logged, []
        remarks = evidence_in(self._history, view, logged, tell, kind is Kind.RECORDED)
        events = self._inputs.event_log(follow=False) if self._inputs and logged.job else None
        if events and logged.job:
            with closing(events):
                own = (each for each in events.all_so_far() if logged.job.covers(each.job))
                logged.events = list(own) if view.is_the_newest else []
        return logged, remarks

    @property
    def _is_simulated(self) -> bool:
        if self._at_hand:
            return self._at_hand.kind is Kind.SIMULATED
        return self._history.status.mode is Mode.SIMULATED

    @property
    def _moment(self) -> str:
        explained = self._view.explained
        if self._at_hand:
            moment = f"the pool at {clock(datetime.fromtimestamp(self._at_hand.pool.now))}"
        else:
            moment = f"the cycle at {clock(explained.cycle.start if explained else None)}"
        return moment.replace("the", "the SIMULATED", 1) if self._is_simulated else moment

    def _caveats(self) -> Iterator[str]:
        view = self._view
        on_view = stamp(view.explained.cycle.start if view.explained else None)
        if self._is_simulated:
            yield moments.simulated(on_view, has_its_pool=bool(self._at_hand))
        elif self._at_hand and self._at_hand.kind is Kind.ASKED and not view.is_the_newest:
            yield moments.of_another_time(on_view, self._at_hand.pool.now)
        elif not self._at_hand and not view.is_the_newest:
            yield moments.earlier(on_view)
        if self._problem:
            yield f"The pool could not be read: {self._problem}."
        if not self._at_hand:
            yield moments.without_a_pool(may_be_had=bool(self._find_pool))


def _lines_of(answer: Answer, now: datetime) -> Iterator[str]:
    """The screen has its own table of the caller's clusters."""
    return answer_lines(replace(answer, clusters=None), now, in_full=True)


def _as_it_bears_on(job: JobName, at_hand: PoolAtHand) -> Pool:
    pool = at_hand.pool
    if at_hand.recording is not None:
        return without_what_has_moved(pool, job, at_hand.recording)
    is_of_a_run = at_hand.kind is Kind.SIMULATED and all(map(is_waiting, pool.jobs))
    if is_of_a_run and not _named(job, pool):  # it may well be running
        raise NegotopError(
            f"{job.title.lower()} is not waiting in this cycle, and a simulation lists no others"
        )
    return pool


def _named(wanted: JobName, pool: Pool) -> list[Job]:
    clusters = cluster_by_schedd(wanted, pool).values()
    return [job for jobs in clusters for job in jobs if wanted.covers(job.id)]


def _first_waiting(name: str, pool: Pool) -> Job | None:
    wanted = JobName.parse(name)
    jobs = filter(is_waiting, _named(wanted, pool) if wanted else ())
    return min(jobs, key=offer_order, default=None)
