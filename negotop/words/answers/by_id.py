"""Answers about a job or a cluster, with the pool at hand: in a queue, gone, or never seen."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from negotop.diagnose.examination import seconds_after
from negotop.errors import NegotopError
from negotop.model.answers import Answer
from negotop.model.causes import Cause
from negotop.model.codes import Basis
from negotop.pool.dags import dag_run_by
from negotop.pool.jobs import Job, charged_name, is_waiting, offer_order
from negotop.pool.notes import Topic, schedds_in
from negotop.readable import count, listing, short
from negotop.words.answers.dags import about_dag
from negotop.words.answers.from_log import dated
from negotop.words.answers.from_pool import PoolAnswers
from negotop.words.answers.job_ids import Meaning, Use, cluster_by_schedd
from negotop.words.answers.log_evidence import LogEvidence
from negotop.words.answers.queue_states import about_the_held, state_of, unmaterialized


class IdAnswers:
    def __init__(self, meaning: Meaning, answers: PoolAnswers, logged: LogEvidence) -> None:
        self._meaning = meaning
        self._wanted = meaning.wanted
        self._answers = answers
        self._pool = answers.gates.analyst.pool
        self._logged = logged

    def all(self) -> list[Answer]:
        answers = list(map(self._about, self._meaning.meant)) or [self._about_an_untraced_job()]
        *first, last = answers
        return [*first, replace(last, lines=(*last.lines, *self._meaning.about_the_others()))]

    def _about(self, use: Use) -> Answer:
        called = self._meaning.name_of(use)
        if use.departure:
            return self._observed(called, use.departure.cause, *use.departure.lines(called))
        if use.is_silent:
            return self._about_a_silent_schedd(use.schedd)
        job = self._meaning.only_job_of(use)
        if job:
            return self._about_a_job(job, called)
        unmade = unmaterialized(use.cluster, self._wanted.proc)
        if unmade and not use.jobs:
            return self._answers.about_state(use.cluster[0], called, unmade)
        answer = self._about_a_cluster(use.jobs, called)
        return replace(answer, lines=(*answer.lines, *(unmade.details if unmade else ())))

    def _observed(self, subject: str, cause: Cause, *lines: str) -> Answer:
        return self._answers.answer(subject=subject, cause=cause, basis=Basis.OBSERVED, lines=lines)

    def _about_a_silent_schedd(self, schedd: str) -> Answer:
        text = f"{self._wanted.title} cannot be looked up: its schedd, {schedd}, does not answer."
        return self._observed(self._wanted.id, Cause.UNKNOWN, text)

    def _about_a_job(self, job: Job, called: str) -> Answer:
        dag = dag_run_by(job, self._pool.jobs)
        if dag:
            return about_dag(self._answers, dag, called)
        answer = self._answers.about_job(job, called)
        return replace(answer, lines=(*answer.lines, *self._in_the_log(job, answer)))

    def _in_the_log(self, job: Job, answer: Answer) -> Iterator[str]:
        sightings = self._logged.sightings
        sighting = sightings.latest.get(job.submitter) if sightings else None
        if sighting and sighting.job == job.id and is_waiting(job):
            is_later = (seconds_after(sighting.explained.cycle, self._pool) or 0) < 0
            when = "Later than this pool, in the log," if is_later else "In the log"
            yield f"{when} it {sighting.in_words}."
        yield from self._logged.over_the_period(job.submitter)
        if answer.cause in (Cause.BUSY, Cause.FITS_IF_DRAINED):
            spans = self._logged.claims_held.by_importance()
            yield from [dated(span) for span in spans if span.finding.subject != job.submitter][:1]

    def _about_a_cluster(self, jobs: list[Job], called: str) -> Answer:
        waiting = sorted(filter(is_waiting, jobs), key=offer_order)
        others = Counter(state_of(job, self._pool).cause for job in jobs if not is_waiting(job))
        parts = [f"{len(waiting):,} waiting"] if waiting else []
        parts += [f"{number:,} {cause.label}" for cause, number in others.most_common()]
        opening = (
            f"Cluster {called} of {short(charged_name(jobs[0].ad))} has "
            f"{count(len(jobs), 'job')} in the queue: {listing(parts, len(parts))}."
        )
        answer = self._answers.about_jobs(called, waiting)
        if not waiting:
            answer = replace(answer, cause=others.most_common(1)[0][0], basis=Basis.OBSERVED)
        held = about_the_held(jobs, self._answers.name_of)
        return replace(answer, lines=(opening, *answer.lines, *held))

    def _about_an_untraced_job(self) -> Answer:
        wanted, pool = self._wanted, self._pool
        named = sorted(filter(wanted.may_be_on, pool.schedd_names))
        if wanted.schedd and not named:
            there_are = listing(sorted(pool.schedd_names), 5) or "none"
            raise NegotopError(
                f"no schedd that has jobs is called {wanted.schedd}; there are {there_are}"
            )
        for name in named if wanted.schedd else ():
            if name in pool.silent_schedds:
                return self._about_a_silent_schedd(name)
        partial = schedds_in(pool.notes, Topic.SILENT_SCHEDD, Topic.QUEUE_CUT_SHORT)
        is_whole = not pool.unseen and not any(map(wanted.may_be_on, partial))
        if is_whole:
            fate = "it has finished or was removed, if it ever existed"
        else:
            fate = "it may have ended, or still be waiting, since the list of jobs is not whole"
        lines = [f"{wanted.title} is in no queue of the pool: {fate}. `condor_history` would tell."]
        sightings = self._logged.sightings
        seen = list(sightings.latest.values()) if sightings else []
        for sighting in seen:
            which = "it" if sighting.job == wanted.id else f"job {sighting.job}"
            lines.append(f"In the log {which} {sighting.in_words}.")
        siblings = (job for jobs in cluster_by_schedd(wanted, pool).values() for job in jobs)
        has_existed = seen or any(int(job.ad["procid"]) > (wanted.proc or 0) for job in siblings)
        cause = Cause.FINISHED if is_whole and has_existed else Cause.UNKNOWN
        return self._answers.answer(
            subject=wanted.id, cause=cause, basis=Basis.INFERRED, lines=tuple(lines)
        )
