"""Answers about jobs, submitters and groups, with the pool at hand."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import Any

from negotop.classad.classads import number as number_in
from negotop.diagnose.findings.quota_chain import Quotas
from negotop.diagnose.jobs.fit_details import in_detail
from negotop.diagnose.jobs.gates import Faults, Gates
from negotop.diagnose.jobs.trial import Trial
from negotop.diagnose.remedies import candidates
from negotop.diagnose.remedies.proof import proven
from negotop.engine.quotas import GroupTree
from negotop.engine.stop_reasons import key_of
from negotop.match.analysis import Analyst
from negotop.model.answers import ITEM, Answer
from negotop.model.codes import Basis, Cause, Verdict
from negotop.model.names import ROOT, group_of
from negotop.pool.jobs import Job, charged_name, is_running, is_waiting, waited
from negotop.pool.slot_ads import charged_user, is_claimed
from negotop.pool.state import Pool
from negotop.pool.submitters import count_submitters
from negotop.readable import agree, count, listing, number, ordinal, short, span
from negotop.words.answers.queue_states import State, hold_reason, state_of
from negotop.words.census import census_lines, nearest_in_words
from negotop.words.obstacles import Obstacles

_CAUSES_TOLD, _CULPRITS_TOLD = 3, 4
_WITHOUT_A_CENSUS = (Cause.DEFERRED, Cause.NEXT_CYCLE)
# With these, "every machine has room for it" would read as a contradiction.
_GOES_WITHOUT_SAYING = (Cause.QUEUED, Cause.OVER_SHARE, Cause.NEVER_FITS, Cause.BUSY)


class PoolAnswers:
    def __init__(self, analyst: Analyst, submitters: Collection[str], faults: Faults) -> None:
        """It can answer for these submitters."""
        self._analyst = analyst
        self._pool = analyst.pool
        self._faults = faults
        groups = GroupTree(self._pool.config).named
        theirs = {group_of(name, groups) for name in submitters} - {ROOT}
        # What the others in a group start decides whether it is at its quota.
        others = (name for name, _ in self._pool.idle if group_of(name, groups) in theirs)
        self._submitters = submitters
        self._followed = {*submitters, *others}
        self.remarks = self._pool.remarks

    @cached_property
    def gates(self) -> Gates:
        trial = Trial(_once_heard_of(self._pool, self._submitters), self._followed)
        self.remarks = trial.cycle.remarks
        return Gates(self._analyst, trial, self._faults)

    def answer(self, **fields: Any) -> Answer:
        now = self._pool.now
        return Answer(**fields, from_pool=True, as_of=datetime.fromtimestamp(now) if now else None)

    def about_state(self, job: Job, called: str, state: State) -> Answer:
        opening = f"Job {called} of {short(charged_name(job.ad))} {state.predicate}."
        lines = (opening, *state.details)
        return self.answer(subject=called, cause=state.cause, basis=state.basis, lines=lines)

    def about_job(self, job: Job, called: str) -> Answer:
        if not is_waiting(job):
            return self.about_state(job, called, state_of(job, self._pool))
        gates, who = self.gates, short(charged_name(job.ad))
        cause = gates.cause_of(job)
        obstacle = Obstacles(gates).of(job, cause)
        census = self._analyst.census(job)
        seconds = waited(job, self._pool.now)
        waits = "is idle" if seconds is None else f"has waited {span(seconds)}"
        queue = self._pool.idle[job.submitter, job.schedd]
        place = self._pool.places[key_of(job)]
        lines = [f"Job {called} of {who} {waits}: {obstacle.summary}.", " ".join(obstacle.before)]
        says_nothing = cause in _GOES_WITHOUT_SAYING and set(census.machines) == {Verdict.FITS}
        if cause not in _WITHOUT_A_CENSUS and not says_nothing:
            lines += census_lines(self._analyst, census)
        lines += [
            " ".join(obstacle.after),
            " ".join(obstacle.beyond),
            _place(job, place, len(queue)),
        ]
        ahead = [each for each in queue[:place] if key_of(each) not in gates.trial.starts]
        changes = chain(
            candidates.to_the_pool(gates, job, cause, ahead),
            candidates.to_the_job(gates, job, cause),
        )
        return self.answer(
            subject=called,
            cause=cause,
            basis=obstacle.basis,
            lines=tuple(filter(None, lines)),
            machines=census.counts,
            remedies=proven(changes, gates.trial, [job], self._followed),
        )

    def about_crowd(self, name: str, members: Collection[str], is_group: bool) -> Answer:
        """A submitter, or a group with its subgroups."""
        theirs = [job for job in self._pool.jobs if is_of(job, members)]
        waiting = [job for jobs in self._pool.idle.values() for job in jobs if is_of(job, members)]
        lines = [self._opening(name, members, waiting)]
        if is_group:
            lines += self._about_the_group(name, members, waiting)
        closing = list(self._about_the_rest(theirs, members))
        if not waiting:
            cause = Cause.UNKNOWN if self._unseen(members) else Cause.RUNNING
            lines += closing
            return self.answer(
                subject=name, cause=cause, basis=Basis.INFERRED, lines=tuple(lines), jobs={}
            )

        gates = self.gates
        by_cause: dict[Cause, list[Job]] = {}
        for job in waiting:
            by_cause.setdefault(gates.cause_of(job), []).append(job)
        causes = sorted(by_cause, key=lambda each: (each is Cause.NEXT_CYCLE, -len(by_cause[each])))
        for rank, cause in enumerate(causes):
            for jobs in self._by_culprit(by_cause[cause], cause):
                lines.append(self._item(jobs, cause, is_group, rank < _CAUSES_TOLD))
        changes = (
            change
            for cause in causes
            for change in candidates.to_the_pool(gates, by_cause[cause][0], cause, by_cause[cause])
        )
        first = by_cause[causes[0]][0]
        return self.answer(
            subject=name,
            cause=causes[0],
            basis=Obstacles(gates).of(first, causes[0]).basis,
            lines=(*lines, *closing),
            machines=self._analyst.census(first).counts,
            jobs={cause: len(by_cause[cause]) for cause in causes},
            remedies=proven(changes, gates.trial, waiting, self._followed),
        )

    @cached_property
    def _held(self) -> Counter[str]:
        cores: Counter[str] = Counter()
        for slot in filter(is_claimed, self._pool.slots):
            cores[charged_user(slot) or ""] += int(number_in(slot, "cpus", 1))
        return cores

    def _cores_of(self, members: Collection[str]) -> int:
        return sum(self._held[name] for name in members)

    def _opening(self, name: str, members: Collection[str], waiting: list[Job]) -> str:
        text = f"{short(name)} holds {count(self._cores_of(members), 'core')}"
        if not waiting and self._unseen(members):
            return f"{text}."
        if not waiting:
            return f"{text}, and has none waiting for a match."
        text += f", and has {count(len(waiting), 'job')} waiting"
        longest = max((waited(job, self._pool.now) or 0 for job in waiting), default=0)
        return f"{text}, for up to {span(longest)}." if longest else f"{text}."

    def _about_the_group(
        self, name: str, members: Collection[str], waiting: list[Job]
    ) -> Iterator[str]:
        view = self.gates.view
        group = view.groups[name.lower()]
        text = Quotas(view).origin(group)
        is_in_cores = not view.switched_off("NEGOTIATOR_USE_SLOT_WEIGHTS")
        cores = self._cores_of(members)
        if group.accepts_surplus and is_in_cores and cores >= (group.quota or 0) + 1:
            text += ", and it holds more"
        yield f"{text}."
        below: dict[str, list[str]] = {}
        for member in members:
            below.setdefault(group_of(member, view.groups), []).append(member)
        weight = sum(view.groups[key].usage or 0 for key in below)
        if is_in_cores and abs(weight - cores) >= 1:
            yield f"Its slots weigh {number(weight)} (SLOT_WEIGHT), and the quota counts that."
        idle = Counter(group_of(job.submitter, view.groups) for job in waiting)
        parts = [
            f"{view.groups[key].name} holds {self._cores_of(below[key]):,} of a quota of "
            f"{number(view.groups[key].quota)} with {idle[key]:,} waiting"
            for key in sorted(below, key=lambda key: -idle[key])
            if key != name.lower()
        ]
        if parts:
            yield f"Of its subgroups, {listing(parts, 4)}."

    def _by_culprit(self, jobs: list[Job], cause: Cause) -> list[list[Job]]:
        """Jobs that no machine takes may each fail another clause. The last list has the rest."""
        if cause not in (Cause.NEVER_FITS, Cause.REFUSED):
            return [jobs]
        alike: dict[str | None, list[Job]] = {}
        for job in jobs:
            alike.setdefault(in_detail(self._analyst, job).culprit, []).append(job)
        lists = sorted(alike.values(), key=len, reverse=True)
        rest = list(chain(*lists[_CULPRITS_TOLD:]))
        return [*lists[:_CULPRITS_TOLD], rest] if rest else lists

    def _item(self, jobs: list[Job], cause: Cause, names_owner: bool, in_full: bool) -> str:
        job = jobs[0]
        example = f"{job.id} of {short(job.submitter)}" if names_owner else job.id
        if cause is Cause.NEXT_CYCLE:
            return f"{ITEM}{count(len(jobs), 'job')} would start in the next cycle."
        obstacle = Obstacles(self.gates).of(job, cause)
        which = f"Job {example}" if len(jobs) == 1 else f"{len(jobs):,} jobs, such as {example}"
        sentences = [f"{ITEM}{which}: {obstacle.summary}."]
        if in_full:
            sentences += obstacle.before
            if not obstacle.before:
                sentences += nearest_in_words(self._analyst, self._analyst.census(job))
            sentences += [*obstacle.after[:1], *obstacle.beyond]
        return " ".join(sentences)

    def _unseen(self, members: Collection[str]) -> int:
        return sum(self._pool.unseen.get(name, 0) for name in members)

    def _about_the_rest(self, jobs: list[Job], members: Collection[str]) -> Iterator[str]:
        """Those that wait for something other than a match."""
        others = [job for job in jobs if not is_waiting(job) and not is_running(job)]
        states = [(job, state_of(job, self._pool)) for job in others]
        held = [job for job, state in states if state.cause is Cause.HELD]
        if held:
            jobs_are = f"{count(len(held), 'job')} {agree(len(held), 'are')}"
            yield f"{jobs_are} held, such as {held[0].id}: {hold_reason(held[0].ad)}."
        detailed = [(job, state) for job, state in states if state.details]
        for cause in (Cause.NOT_NEGOTIATED, Cause.RUNNING):
            alike = [(job, state) for job, state in detailed if state.cause is cause]
            for job, state in alike[:2]:
                yield " ".join([f"Job {job.id} {state.predicate}.", *state.details])
        if self._unseen(members):
            unseen = count(self._unseen(members), "more idle job")
            yield f"Its schedd counts {unseen} that negotop has no ad for, and cannot judge."


def _once_heard_of(pool: Pool, submitters: Collection[str]) -> Pool:
    """The pool once the schedds have told the collector of these submitters' new jobs."""
    lacking = {key for key in pool.unheard if key[0] in submitters}
    if not lacking:
        return pool
    fresh = count_submitters(pool.jobs, pool.slots, pool.submitters)
    kept = [ad for ad in pool.submitters if (ad.name, ad.schedd) not in lacking]
    added = [ad for ad in fresh if (ad.name, ad.schedd) in lacking]
    return replace(pool, submitters=(*kept, *added))


def is_of(job: Job, submitters: Collection[str]) -> bool:
    """A parallel job is negotiated for under its scheduler's name, and is its owner's too."""
    return job.submitter in submitters or (job.parallel and charged_name(job.ad) in submitters)


def _place(job: Job, place: int, length: int) -> str:
    owner = "its schedd's parallel" if job.parallel else f"{short(job.submitter)}'s"
    if length == 1:
        return f"It is the only job in {owner} queue."
    return f"It is {ordinal(place)} of {length:,} in {owner} queue."
