"""Answers a question from the pool if there is one, with what the log adds; else from the log."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from negotop.diagnose.examination import FRESH, is_of_its_time, is_only_unlisted, seconds_after
from negotop.diagnose.findings.cycle_rules import absent, stopped
from negotop.diagnose.jobs.faults import Faults, faults_in
from negotop.diagnose.memory import match_streaks
from negotop.errors import NegotopError
from negotop.match.analysis import Analyst
from negotop.model.answers import Answer
from negotop.model.causes import Cause
from negotop.model.codes import Basis, Code, Level
from negotop.model.concluded import Finding
from negotop.model.observed import Symptom
from negotop.pool.state import Pool
from negotop.readable import listing, matches, stamp
from negotop.words.answers.bearing import bearing_on
from negotop.words.answers.by_id import IdAnswers
from negotop.words.answers.departures import Departure
from negotop.words.answers.from_log import LogAnswers, dated
from negotop.words.answers.from_pool import PoolAnswers
from negotop.words.answers.job_ids import Asker, Search, meaning_of
from negotop.words.answers.log_evidence import LogEvidence
from negotop.words.answers.machine_record import MachineRecords
from negotop.words.answers.machines import about_a_lost_machine, about_machine
from negotop.words.answers.own_jobs import about_own_jobs
from negotop.words.answers.pool_names import members_of, names_in, schedds_of
from negotop.words.answers.subjects import JobName, Names

_FAULTS = (Code.COLLECTOR_DOWN, Code.SCHEDD_ERROR, Code.TIME_LIMIT, Code.REMATCH_LOOP)
_ONLY_IN_A_LOG = (Code.EVICTED, Code.CLAIMS_HELD, Code.UNKNOWN_GROUP, Code.POOL_SHRANK)


class Remarks(NamedTuple):
    """What was assumed or left out."""

    all: Sequence[str] = ()
    bearing: Sequence[str] = ()  # on the answers


def answer(
    logged: LogEvidence, pool: Pool | None, asker: Asker | None = None
) -> tuple[list[Answer], Remarks]:
    if pool is None:
        ended = (
            asker.look_up(Search(logged.job, frozenset(), False)) if asker and logged.job else []
        )
        return list(map(_from_the_history, ended) if ended else _from_the_log(logged)), Remarks()
    return Inquiry(logged, pool, asker or Asker()).reply()


def _from_the_history(departure: Departure) -> Answer:
    called = f"{departure.schedd}#{departure.id}" if departure.schedd else departure.id
    return Answer(
        subject=called,
        cause=departure.cause,
        basis=Basis.OBSERVED,
        lines=tuple(departure.lines(called)),
        as_of=datetime.fromtimestamp(departure.last.left),
    )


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
    def __init__(self, logged: LogEvidence, pool: Pool, asker: Asker) -> None:
        self._logged = logged
        self._asker = asker
        self._pool = pool
        self._schedds: set[str] = set()  # that have, or may have, the jobs asked about

    def reply(self) -> tuple[list[Answer], Remarks]:
        """With no name, it is about the caller's own jobs."""
        job, caller = self._logged.job, self._asker.caller
        if job:
            answers = self._about_an_id(job)
        elif caller and not self._logged.name:
            self._schedds.update(caller.schedds or self._pool.schedd_names)
            answers = [about_own_jobs(self._answers, caller)]
        else:
            answers = list(self._about_a_name())
        remarks = self._answers.remarks
        return answers, Remarks(remarks, bearing_on(answers, self._schedds, remarks, self._pool))

    @cached_property
    def _answers(self) -> PoolAnswers:
        """A log from another time says nothing of what is wrong now."""
        latest = self._logged.latest
        faults = Faults()
        told: dict[tuple[Cause, str | None], Finding] = {}
        if latest and is_of_its_time(latest.cycle, self._pool):
            streaks = match_streaks(latest.cycle, latest.recalled.matched)
            faults = faults_in(latest.cycle, streaks, self._logged.slot_counts.loss(self._pool))
            found = (each for each in latest.findings if each.code in _FAULTS)
            told = {(Cause(each.code.value), each.subject): each for each in found}
        down = self._negotiator_down()
        if down:
            faults = faults._replace(of_everyone=Cause.NEGOTIATOR_DOWN)
            told[Cause.NEGOTIATOR_DOWN, None] = down
        return PoolAnswers(Analyst(self._pool), faults, told, self._asker.caller)

    def _negotiator_down(self) -> Finding | None:
        logged, pool = self._logged, self._pool
        cycle = logged.latest.cycle if logged.latest else None
        silence = (seconds_after(cycle, pool) or 0) if cycle else 0
        # Only a negotiator that is up gives the accounts, or leaves them in the collector for long.
        if cycle and silence > 0 and not (pool.accounts and silence > FRESH):
            down = logged.last_words or (None if pool.accounts else stopped(cycle, silence))
            if down:
                return down
        if pool.negotiator_trouble and not (cycle and is_only_unlisted(cycle, pool)):
            return absent(pool.negotiator_trouble)
        return None if logged.last_words else logged.alarm

    def _about_an_id(self, wanted: JobName) -> list[Answer]:
        meaning = meaning_of(wanted, self._pool, self._asker)
        if any(use.cluster for use in meaning.meant):
            self._schedds.update(use.schedd for use in meaning.meant)
        else:
            self._schedds.update(filter(wanted.may_be_on, self._pool.schedd_names))
        return IdAnswers(meaning, self._answers, self._logged).all()

    def _about_a_name(self) -> Iterator[Answer]:
        names = names_in(self._pool, self._logged.name)
        meant = names.meant_by(self._logged.name)
        if not meant:
            yield from self._about_what_has_gone(names)
        for name in meant:
            if name in names.groups or name in names.submitters:
                yield self._about_crowd(name, names)
            else:
                yield self._about_machine(name)

    def _about_what_has_gone(self, in_the_pool: Names) -> Iterator[Answer]:
        name, logged = self._logged.name, self._logged
        in_the_log = logged.names.meant_by(name)
        is_a_crowd = any(each in logged.trackers for each in in_the_log)
        lost = [] if is_a_crowd else Names((), (), self._records.names).meant_by(name)
        if not lost and not in_the_log:
            raise unknown_name(name, in_the_pool)
        for machine in lost:
            yield about_a_lost_machine(self._answers, machine, self._records)
        if not lost:
            yield from _from_the_log(logged)

    def _about_crowd(self, name: str, names: Names) -> Answer:
        if self._logged.has_an_end and name in self._logged.trackers:  # the pool is of later
            return LogAnswers(self._logged).about_crowd(name)
        members = members_of(name, names, self._pool)
        self._schedds.update(schedds_of(members, self._pool))
        answer = self._answers.about_crowd(name, members, is_group=name in names.groups)
        return replace(answer, lines=(*answer.lines, *self._in_the_log(name, answer)))

    def _in_the_log(self, name: str, answer: Answer) -> Iterator[str]:
        tracker = self._logged.trackers.get(name)
        if not tracker or tracker.standing.matched is None:
            return
        last = f"{matches(tracker.standing.matched)} at {stamp(tracker.explained.cycle.start)}"
        total = f", and {tracker.matched:,} in all" if tracker.cycles > 1 else ""
        yield f"In the log it got {last}{total}."
        yield from self._logged.over_the_period(name)
        for span in tracker.spans():
            finding = span.finding
            is_news = finding.code in _ONLY_IN_A_LOG or finding.level is Level.FAULT
            if is_news and not any(finding.text in line for line in answer.lines):
                yield dated(span)

    @cached_property
    def _records(self) -> MachineRecords:
        return MachineRecords(self._asker.runs_on_record(), self._pool)

    @property
    def _symptoms(self) -> Sequence[Symptom]:
        latest = self._logged.latest
        return latest.cycle.symptoms if latest and is_of_its_time(latest.cycle, self._pool) else ()

    def _about_machine(self, name: str) -> Answer:
        self._schedds.update(ad.schedd for ad in self._pool.submitters if ad.idle)
        answer = about_machine(self._answers, name, self._records, self._symptoms)
        down = self._negotiator_down()
        return replace(answer, lines=(down.text, *answer.lines)) if down else answer
