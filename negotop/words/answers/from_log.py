"""Answers from a log alone: what it shows, and what would settle the rest."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from negotop.diagnose.by_submitter import CycleView
from negotop.diagnose.findings.hold_rules import nothing_offered
from negotop.diagnose.selection import findings_about, standings_in, waiting_of
from negotop.model.answers import Answer
from negotop.model.causes import (
    Cause,
    Got,
    Outcome,
    wants_room,
)
from negotop.model.codes import Basis, Code, JobChange, Level
from negotop.model.concluded import Explained, Finding, Span, Standing, jobs_by_cause
from negotop.model.names import ROOT
from negotop.model.observed import JobEvent, Match, Rejection
from negotop.readable import clock, count, listing, matches, number, period, short, stamp, waiting
from negotop.words.answers.log_evidence import LogEvidence
from negotop.words.answers.sightings import Sighting
from negotop.words.answers.tracker import Tracker
from negotop.words.outcomes import outcome_in_words

_TOLD = 3  # findings
# The findings that hold for every job of a submitter that has this cause.
_BEHIND = {
    Cause.GROUP_QUOTA: Code.GROUP_AT_QUOTA,
    Cause.OVER_SHARE: Code.OVER_SHARE,
    Cause.BUSY: Code.POOL_BUSY,
    Cause.CONCURRENCY_LIMIT: Code.CONCURRENCY_LIMIT,
}
_STOP_EVERYONE = (Code.NEGOTIATOR_DOWN, Code.COLLECTOR_DOWN, Code.NO_MACHINES)
_ENDINGS = {
    JobChange.LEFT: (Cause.FINISHED, "left the queue"),
    JobChange.HELD: (Cause.HELD, "was put on hold"),
    JobChange.EVICTED: (Cause.UNKNOWN, "went back to the queue"),
}
_OF_A_CLUSTER = "That is the last that the log shows of its cluster; --pool would count its jobs."
_CLAIMS = (
    "A holder's schedd may reuse each claim for its next job, until the machine's CLAIM_WORKLIFE "
    "is over; --events shows whether it does."
)


class LogAnswers:
    def __init__(self, logged: LogEvidence) -> None:
        self._logged = logged
        self._latest = logged.latest

    def _answer(self, subject: str, cause: Outcome, basis: Basis, lines: list[str]) -> Answer:
        """A fault that stops every job comes before whatever stopped this one earlier."""
        fault = self._stoppage()
        if fault and cause not in (Cause.RUNNING, Got.SERVED):
            cause, basis = Cause(fault.code.value), fault.basis
        if fault:
            lines = [fault.text, *(line for line in lines if line != fault.text)]
        as_of = self._latest.cycle.start if self._latest else None
        return Answer(subject=subject, cause=cause, basis=basis, lines=tuple(lines), as_of=as_of)

    def _stoppage(self) -> Finding | None:
        findings = [self._logged.alarm, *(self._latest.findings if self._latest else ())]
        return next((each for each in findings if each and each.code in _STOP_EVERYONE), None)

    def about_job(self) -> Iterator[Answer]:
        job, sightings = self._logged.job, self._logged.sightings
        assert job and sightings
        ending = _ending(self._logged.events)
        is_rejected = any(isinstance(each.event, Rejection) for each in sightings.latest.values())
        if ending and not (ending.cause is Cause.UNKNOWN and is_rejected):
            yield ending
            return
        for submitter, sighting in sightings.latest.items():
            answer = self._about_a_sighting(submitter, sighting)
            if job.proc is None:
                answer = replace(answer, lines=(*answer.lines, _OF_A_CLUSTER))
            yield self._with_the_period(answer, submitter)
        if sightings.latest:
            return
        text = f"{job.title} is named nowhere in the log, which names only the first of like jobs"
        if sightings.lead:
            text += f", such as {sightings.lead}"
        lines = [f"{text}. Ask about its submitter, or add --pool.", *self.why_unlogged()]
        yield self._answer(job.id, Cause.UNKNOWN, Basis.INFERRED, lines)

    def _with_the_period(self, answer: Answer, submitter: str) -> Answer:
        """A job that was last seen waiting gets the cause that it had most often."""
        counts = self._logged.causes.get(submitter)
        if not counts:
            return answer
        has_a_slot = answer.cause in (Cause.RUNNING, Got.SERVED)
        lines = (*self._logged.over_the_period(submitter), *answer.lines)
        return replace(answer, cause=answer.cause if has_a_slot else counts.causes[0], lines=lines)

    def _about_a_sighting(self, submitter: str, sighting: Sighting) -> Answer:
        job, explained, event = sighting.job, sighting.explained, sighting.event
        opening = f"Job {job} of {short(submitter)} {sighting.in_words}"
        basis = Basis.OBSERVED if sighting.is_named else Basis.INFERRED
        if isinstance(event, Rejection):
            return self._about_a_rejection(job, opening, sighting, event)
        if not isinstance(event, Match):
            return self._answer(job, Cause.RUNNING, basis, [f"{opening}."])
        for finding in explained.findings:
            if finding.code is Code.REMATCH_LOOP and finding.job == job:
                return self._answer(job, Cause.REMATCH_LOOP, finding.basis, [finding.text])
        lines = [f"{opening}. The log does not show whether it then started; --events would."]
        return self._answer(job, Got.SERVED, basis, lines)

    def _about_a_rejection(
        self, job: str, opening: str, sighting: Sighting, rejection: Rejection
    ) -> Answer:
        explained = sighting.explained
        cause = sighting.cause
        assert cause
        standing = next(each for each in explained.submitters if each.name == rejection.submitter)
        behind = [
            each for each in findings_about(explained, standing) if each.code is _BEHIND.get(cause)
        ]
        summary = cause.summary
        if cause is Cause.NEXT_CYCLE:
            summary = (
                "its owner's matches had been charged for whole slots, which its schedd may fill"
            )
        lines = [f"{opening}: {summary}.", *(finding.text for finding in behind)]
        if wants_room(cause):
            lines += self._about_claims(rejection.submitter, cause, explained)
        if cause is Cause.NO_MATCH:
            lines.append(
                f"negotop can tell with --pool, and so can `condor_q -better-analyze {job}`."
            )
        is_plain = sighting.is_named and all(each.basis is Basis.OBSERVED for each in behind)
        basis = (
            Basis.OBSERVED if is_plain and (behind or cause is Cause.NO_MATCH) else Basis.INFERRED
        )
        if self._latest and _is_later(self._latest, explained):
            lines.append(
                "Later cycles do not name it. It may have started without a match of its own, left "
                "the queue, or not been tried again; --pool would tell."
            )
            cause = Cause.UNKNOWN
        return self._answer(job, cause, basis, lines)

    def _about_claims(self, submitter: str, cause: Cause, explained: Explained) -> list[str]:
        spans = [
            each
            for each in self._logged.claims_held.by_importance()
            if each.finding.subject != submitter
        ]
        if spans:
            return [dated(spans[0])]
        return [_CLAIMS] if cause is Cause.BUSY and explained.cycle.starts is None else []

    def about_crowd(self, name: str) -> Answer:
        tracker = self._logged.trackers[name]
        if name in self._logged.causes:
            return self._about_a_period(name, tracker)
        standing, explained = tracker.standing, tracker.explained
        spans = tracker.spans()
        present = [span.finding for span in spans if tracker.is_present(span)]
        cause = standing.why
        lines = [_heading(tracker, cause), *_by_cause(explained, standing)]
        story = CycleView(explained.cycle, explained.recalled).stories.get(name)
        if story and story.was_offered_nothing and standing.outcome is Cause.UNKNOWN:
            lines.append(nothing_offered(story, 0))
        elif standing.outcome is not Got.NONE_WAITING:
            lines += outcome_in_words(explained, standing, present)
        for place, span in enumerate(_one_of_each(spans)):
            if place < _TOLD or (tracker.is_present(span) and span.finding.level is not Level.INFO):
                lines.append(span.finding.text if tracker.is_present(span) else dated(span))
        if self._latest and _is_later(self._latest, explained):
            lines += ["Later cycles do not name it.", *self.why_unlogged()]
            cause = Cause.UNKNOWN
        is_plain = any(each.basis is Basis.OBSERVED for each in present[:1])
        return self._answer(name, cause, Basis.OBSERVED if is_plain else Basis.INFERRED, lines)

    def _about_a_period(self, name: str, tracker: Tracker) -> Answer:
        counts = self._logged.causes[name]
        main = counts.causes[0]
        opening = f"{short(name)} is in {count(tracker.cycles, 'cycle')} of the log"
        if tracker.standing.matched is not None:
            opening += f", and got {matches(tracker.matched)}"
        spans = tracker.spans(with_the_passing=True)
        spans.sort(key=lambda span: (span.finding.level is not Level.FAULT, -span.cycles))
        fault = self._stoppage()
        lines = [
            f"{opening}. Its main cause of waiting: {main.label}.",
            *self._logged.over_the_period(name),
            *map(dated, _one_of_each(spans)[:_TOLD]),
            *([f"At the end of it: {fault.text}"] if fault else ()),
        ]
        return Answer(
            subject=name,
            cause=main,
            basis=Basis.INFERRED,
            lines=tuple(lines),
            jobs=counts.most_jobs,
            as_of=self._latest.cycle.start if self._latest else None,
        )

    def about_machine(self, name: str) -> Answer:
        made = matches(self._logged.matches_by_machine[name])
        text = (
            f"The log has {made} to {name}. It says nothing of a machine's state, or of why its "
            "cores are free; --pool would."
        )
        return self._answer(name, Cause.UNKNOWN, Basis.OBSERVED, [text])

    def about_a_stranger(self) -> Answer | None:
        reasons = self.why_unlogged()
        if not reasons and not self._stoppage():
            return None
        opening = f"{self._logged.name} is named nowhere in the log."
        lines = [f"{opening} This may be why:", *reasons] if reasons else [opening]
        return self._answer(self._logged.name, Cause.UNKNOWN, Basis.INFERRED, lines)

    def why_unlogged(self) -> list[str]:
        """What keeps a submitter out of the log altogether, if anything does."""
        root = self._logged.trackers.get(ROOT)
        for span in root.spans() if root else ():
            if span.finding.code is Code.GROUP_STARVED:
                return [span.finding.text]
        findings = self._latest.findings if self._latest and self._latest.cycle.was_full else ()
        return [each.text for each in findings if each.code is Code.POOL_BUSY]


def _one_of_each(spans: list[Span]) -> list[Span]:
    """A group's submitters often have the same finding."""
    firsts: dict[Code, Span] = {}
    for span in spans:
        firsts.setdefault(span.finding.code, span)
    return list(firsts.values())


def _ending(events: list[JobEvent]) -> Answer | None:
    """For a job that the event log last shows as gone, held or evicted."""
    changes = Counter(event.change for event in events)
    jobs = {event.job for event in events}
    is_one_job = len(jobs) == 1 and changes[JobChange.SUBMITTED] <= 1  # and of one schedd
    if not is_one_job or events[-1].change not in _ENDINGS:
        return None
    last = events[-1]
    job = last.job
    cause, what = _ENDINGS[last.change]
    moment = last.moment.replace(tzinfo=None)
    text = f"Job {job} {what} at {stamp(moment)}"
    if changes[JobChange.EVICTED]:
        text += f", after {count(changes[JobChange.EVICTED], 'eviction')}"
    lines = (f"{text}.", f"The event log says: {last.line}")
    return Answer(subject=job, cause=cause, basis=Basis.OBSERVED, lines=lines, as_of=moment)


def dated(span: Span) -> str:
    when = period(span.first, span.last, span.cycles)
    return f"{when[0].upper()}{when[1:]}: {span.finding.text}"


def _is_later(one: Explained, other: Explained) -> bool:
    start, others_start = one.cycle.start, other.cycle.start
    return start is not None and others_start is not None and start > others_start


def _heading(tracker: Tracker, cause: Outcome) -> str:
    standing = tracker.standing
    text = f"{short(standing.name)} at {clock(tracker.explained.cycle.start)}: {cause.label}"
    if standing.waiting:
        jobs = f"{number(standing.waiting)} waiting"
        text += f", {jobs}" if standing.waiting_exact else f", at least {jobs}"
    if standing.matched is not None:
        text += f"; {matches(tracker.matched)} in {count(tracker.cycles, 'cycle')}"
    return f"{text}."


def _by_cause(explained: Explained, standing: Standing) -> Iterator[str]:
    members = standings_in(explained, standing)
    if standing.is_group:
        parts = [
            f"{short(each.name)} ({waiting(each.waiting, each.waiting_exact)}, {each.why.label})"
            for each in sorted(members, key=lambda each: -(each.waiting or 0))
            if each.waiting
        ]
        if parts:
            yield f"Waiting: {listing(parts, 5)}."
        return
    jobs = jobs_by_cause(waiting_of(explained, standing))
    if len(jobs) > 1 and explained.cycle.waiting is None:
        parts = [f"{number(n)} {cause.label}" for cause, n in jobs.items()]
        yield f"Its waiting jobs by cause: {', '.join(parts)}."
