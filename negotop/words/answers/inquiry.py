"""Answers a question from the pool if there is one, with what the log adds; else from the log."""

from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from negotop.diagnose.examination import FRESH, is_of_its_time, seconds_after
from negotop.diagnose.findings.cycle_rules import absent, stopped
from negotop.diagnose.jobs.faults import Faults, faults_in
from negotop.diagnose.memory import match_streaks
from negotop.errors import NegotopError
from negotop.match.analysis import Analyst
from negotop.model.answers import Answer
from negotop.model.causes import Cause
from negotop.model.codes import Basis, Code, Level
from negotop.model.concluded import Finding
from negotop.model.names import cluster_of
from negotop.pool.jobs import Job, is_waiting
from negotop.pool.notes import Topic, schedds_in
from negotop.pool.state import Pool
from negotop.readable import listing, matches, stamp
from negotop.words.answers.departures import LookUp
from negotop.words.answers.from_log import LogAnswers, dated
from negotop.words.answers.from_pool import PoolAnswers
from negotop.words.answers.log_evidence import LogEvidence
from negotop.words.answers.machines import about_machine
from negotop.words.answers.pool_names import members_of, names_in
from negotop.words.answers.queue_states import unmaterialized
from negotop.words.answers.subjects import JobName, Names

_FAULTS = (Code.COLLECTOR_DOWN, Code.SCHEDD_ERROR, Code.TIME_LIMIT, Code.REMATCH_LOOP)
# Submitter ads always lag a little, and few clients may read the limits.
_ABOUT_WHO_GETS_WHAT = (Topic.JOB_COUNTS, Topic.USERS_LIMITS)
_ONLY_IN_A_LOG = (Code.EVICTED, Code.CLAIMS_HELD, Code.UNKNOWN_GROUP, Code.POOL_SHRANK)


def answer(
    logged: LogEvidence, pool: Pool | None, look_up: LookUp | None = None
) -> tuple[list[Answer], list[str]]:
    """The answers, and what was assumed for them."""
    if pool is None:
        return list(_from_the_log(logged)), []
    inquiry = Inquiry(logged, pool, look_up)
    answers = list(inquiry.answers())
    if any(map(_rests_on_who_would_get_what, answers)):
        return answers, list(inquiry.remarks)
    idle = {note.text for note in pool.notes if note.topic in _ABOUT_WHO_GETS_WHAT}
    return answers, [each for each in inquiry.remarks if each not in idle]


def _rests_on_who_would_get_what(answer: Answer) -> bool:
    some_would_start = Cause.NEXT_CYCLE in (answer.jobs or {})
    return answer.basis is Basis.SIMULATED or answer.cause is Cause.UNKNOWN or some_would_start


def _from_the_log(logged: LogEvidence) -> Iterator[Answer]:
    log, names = LogAnswers(logged), logged.names
    if logged.job:
        yield from log.about_job()
        return
    meant = names.meant_by(logged.name)
    for name in meant:
        yield log.about_crowd(name) if name in logged.trackers else log.about_machine(name)
    if not meant:
        stranger = None if names.near(logged.name) else log.about_a_stranger()
        if not stranger:
            raise unknown_name(logged.name, names)
        yield stranger


def unknown_name(name: str, names: Names) -> NegotopError:
    near = names.near(name)
    known = listing(sorted([*names.groups, *names.submitters]), 5) or "none"
    hint = f"did you mean {' or '.join(near)}?" if near else f"there are {known}"
    return NegotopError(f"no submitter, group or machine is called {name}; {hint}")


class Inquiry:
    def __init__(self, logged: LogEvidence, pool: Pool, look_up: LookUp | None = None) -> None:
        self._logged = logged
        self._look_up = look_up
        self._pool = pool

    @property
    def remarks(self) -> tuple[str, ...]:
        return self._answers.remarks

    @cached_property
    def _answers(self) -> PoolAnswers:
        """A log from another time says nothing of what is wrong now."""
        latest = self._logged.latest
        faults = Faults()
        told: dict[tuple[Cause, str | None], Finding] = {}
        if latest and is_of_its_time(latest.cycle, self._pool):
            faults = faults_in(latest.cycle, match_streaks(latest.cycle, latest.recalled.matched))
            found = (each for each in latest.findings if each.code in _FAULTS)
            told = {(Cause(each.code.value), each.subject): each for each in found}
        down = self._negotiator_down()
        if down:
            faults = faults._replace(of_everyone=Cause.NEGOTIATOR_DOWN)
            told[Cause.NEGOTIATOR_DOWN, None] = down
        return PoolAnswers(Analyst(self._pool), faults, told)

    def _negotiator_down(self) -> Finding | None:
        logged, pool = self._logged, self._pool
        cycle = logged.latest.cycle if logged.latest else None
        silence = (seconds_after(cycle, pool) or 0) if cycle else 0
        # Only a negotiator that is up gives the accounts, or leaves them in the collector for long.
        if cycle and silence > 0 and not (pool.accounts and silence > FRESH):
            down = logged.last_words or (None if pool.accounts else stopped(cycle, silence))
            if down:
                return down
        if pool.negotiator_trouble:
            return absent(pool.negotiator_trouble)
        return None if logged.last_words else logged.alarm

    def answers(self) -> Iterator[Answer]:
        if self._logged.job:
            yield from self._about_job(self._logged.job)
            return
        names = names_in(self._pool, self._logged.name)
        meant = names.meant_by(self._logged.name)
        if not meant:
            if not self._logged.names.meant_by(self._logged.name):
                raise unknown_name(self._logged.name, names)
            yield from _from_the_log(self._logged)
        for name in meant:
            if name in names.groups or name in names.submitters:
                yield self._about_crowd(name, names)
            else:
                yield self._about_machine(name)

    def _about_job(self, wanted: JobName) -> Iterator[Answer]:
        schedds = [name for name in self._pool.schedds if wanted.may_be_on(name)]
        clusters: dict[str, list[Job]] = {}
        for job in self._pool.jobs:
            if job.schedd in schedds and cluster_of(job.id) == str(wanted.cluster):
                clusters.setdefault(job.schedd, []).append(job)
        jobs = [job for siblings in clusters.values() for job in siblings if job.id == wanted.id]
        answers = self._answers
        for job in jobs:
            called = f"{job.schedd}#{job.id}" if len(jobs) > 1 or wanted.schedd else job.id
            yield self._with_sighting(answers.about_job(job, called), job)
        if not jobs:
            yield from self._about_an_absent_job(wanted, list(clusters.values()), answers)

    def _with_sighting(self, answer: Answer, job: Job) -> Answer:
        sightings = self._logged.sightings
        sighting = sightings.latest.get(job.submitter) if sightings else None
        lines = []
        if sighting and is_waiting(job):
            is_later = (seconds_after(sighting.explained.cycle, self._pool) or 0) < 0
            when = "Later than this pool, in the log," if is_later else "In the log"
            lines.append(f"{when} it {sighting.in_words}.")
        if answer.cause in (Cause.BUSY, Cause.FITS_IF_DRAINED):
            spans = self._logged.claims_held.by_importance()
            lines += [dated(span) for span in spans if span.finding.subject != job.submitter][:1]
        return replace(answer, lines=(*answer.lines, *lines))

    def _about_an_absent_job(
        self, wanted: JobName, clusters: list[list[Job]], answers: PoolAnswers
    ) -> list[Answer]:
        for siblings in clusters:
            state = unmaterialized(siblings, wanted.proc)
            if state:
                return [answers.about_state(siblings[0], wanted.id, state)]
        from_the_history = list(self._about_departures(wanted, answers))
        return from_the_history or [self._about_an_untraced_job(wanted, clusters, answers)]

    def _about_departures(self, wanted: JobName, answers: PoolAnswers) -> Iterator[Answer]:
        departures = self._look_up(wanted) if self._look_up else []
        # Another schedd may have a job of the same id, which this says nothing of.
        schedds = {*self._pool.schedds, *(each.schedd for each in departures)}
        for departure in departures:
            names_its_schedd = departure.schedd and len(schedds) > 1
            called = f"{departure.schedd}#{wanted.id}" if names_its_schedd else wanted.id
            lines = (departure.in_words(called),)
            yield answers.answer(
                subject=called, cause=Cause.FINISHED, basis=Basis.OBSERVED, lines=lines
            )

    def _about_an_untraced_job(
        self, wanted: JobName, clusters: list[list[Job]], answers: PoolAnswers
    ) -> Answer:
        named = list(filter(wanted.may_be_on, self._pool.schedds)) if wanted.schedd else []
        if wanted.schedd and not named:
            known = listing(sorted(self._pool.schedds), 5) or "none"
            raise NegotopError(
                f"no schedd that has jobs is called {wanted.schedd}; there are {known}"
            )
        for name in named:
            if name in self._pool.silent_schedds:
                text = f"Job {wanted.id} cannot be looked up: its schedd, {name}, does not answer."
                return answers.answer(
                    subject=wanted.id, cause=Cause.UNKNOWN, basis=Basis.OBSERVED, lines=(text,)
                )
        partial = schedds_in(self._pool.notes, Topic.SILENT_SCHEDD, Topic.QUEUE_CUT_SHORT)
        is_whole = not self._pool.unseen and not partial
        if is_whole:
            fate = "it has finished or was removed, if it ever existed"
        else:
            fate = "it may have ended, or still be waiting, since the list of jobs is not whole"
        opening = f"Job {wanted.id} is in no queue of the pool: {fate}."
        lines = [f"{opening} `condor_history` would tell."]
        sightings = self._logged.sightings
        seen = list(sightings.latest.values()) if sightings else []
        lines += [f"In the log it {sighting.in_words}." for sighting in seen]
        has_existed = bool(seen) or any(
            int(job.ad["procid"]) > wanted.proc for jobs in clusters for job in jobs
        )
        cause = Cause.FINISHED if is_whole and has_existed else Cause.UNKNOWN
        return answers.answer(
            subject=wanted.id, cause=cause, basis=Basis.INFERRED, lines=tuple(lines)
        )

    def _about_crowd(self, name: str, names: Names) -> Answer:
        members = members_of(name, names, self._pool)
        answer = self._answers.about_crowd(name, members, is_group=name in names.groups)
        return replace(answer, lines=(*answer.lines, *self._in_the_log(name, answer)))

    def _in_the_log(self, name: str, answer: Answer) -> Iterator[str]:
        tracker = self._logged.trackers.get(name)
        if not tracker or tracker.standing.matched is None:
            return
        last = f"{matches(tracker.standing.matched)} at {stamp(tracker.explained.cycle.start)}"
        total = f", and {tracker.matched:,} in all" if tracker.cycles > 1 else ""
        yield f"In the log it got {last}{total}."
        for span in tracker.spans():
            finding = span.finding
            is_news = finding.code in _ONLY_IN_A_LOG or finding.level is Level.FAULT
            if is_news and not any(finding.text in line for line in answer.lines):
                yield dated(span)

    def _about_machine(self, name: str) -> Answer:
        answer = about_machine(self._answers, name)
        down = self._negotiator_down()
        return replace(answer, lines=(down.text, *answer.lines)) if down else answer
