"""Answers about jobs, submitters and groups, with the pool at hand."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import Any

from msgspec.structs import replace

from negotop.classad.classads import number as number_in
from negotop.diagnose.findings.machine_rules import splintering_in_words
from negotop.diagnose.findings.quota_chain import Quotas
from negotop.diagnose.jobs.faults import Faults
from negotop.diagnose.jobs.fit_details import in_detail
from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.jobs.splintering import splintered
from negotop.diagnose.jobs.trials import Trials
from negotop.diagnose.remedies import candidates
from negotop.diagnose.remedies.proof import proven
from negotop.engine.stop_reasons import key_of
from negotop.match.analysis import Analyst, Fit
from negotop.model.answers import ITEM, Answer, Caller
from negotop.model.causes import (
    Cause,
    Gate,
    by_weight,
)
from negotop.model.codes import Basis, Verdict
from negotop.model.names import ROOT, cluster_of, group_of
from negotop.model.observed import Group
from negotop.pool.jobs import Job, charged_name, is_running, is_waiting, waited
from negotop.pool.owners import is_owned_by
from negotop.pool.slot_ads import charged_user, is_claimed
from negotop.pool.tries import tries_of
from negotop.readable import agree, count, listing, number, ordinal, short, span
from negotop.words.answers.for_owners import OwnersAdvice
from negotop.words.answers.pool_names import full_name
from negotop.words.answers.queue_states import State, about_the_held, promised, state_of
from negotop.words.census import census_lines, nearest_in_words
from negotop.words.obstacles import Obstacles, Told
from negotop.words.outcomes import some_jobs
from negotop.words.tries import tries_in_words

_CAUSES_TOLD, _CULPRITS_TOLD = 3, 5
_SLOWED_BY_AUTOCLUSTERS = (Cause.SCHEDD_LIMIT, Cause.TIME_LIMIT, Cause.QUEUED, Cause.OVERDUE)
# With these, "every machine has room for it" would read as a contradiction.
_GOES_WITHOUT_SAYING = (Cause.QUEUED, Cause.OVER_SHARE, Cause.NEVER_FITS, Cause.BUSY)


class PoolAnswers:
    def __init__(
        self, analyst: Analyst, faults: Faults, told: Told, caller: Caller | None = None
    ) -> None:
        """An answer about the `caller`'s own jobs has advice for a user, and not for an admin."""
        self.gates = Gates(analyst, Trials(analyst.pool), faults)
        self._obstacles = Obstacles(self.gates, told)
        self._analyst = analyst
        self._pool = analyst.pool
        self._caller = caller

    @property
    def remarks(self) -> tuple[str, ...]:
        """With the engine's, if an answer has needed it."""
        trials = self.gates.trials
        return trials.next.cycle.remarks if trials.has_run else self._pool.remarks

    def answer(self, **fields: Any) -> Answer:
        now = self._pool.now
        return Answer(**fields, from_pool=True, as_of=datetime.fromtimestamp(now) if now else None)

    def cause_of(self, job: Job) -> Cause:
        """Of a job in any state."""
        return self.gates.cause_of(job) if is_waiting(job) else state_of(job, self._pool).cause

    def name_of(self, job: Job) -> str:
        """As the caller would ask about it, since each schedd numbers its own jobs."""
        meant = self._caller.schedds if self._caller else ()
        meant = meant or tuple(self._schedds_by_cluster[cluster_of(job.id)])
        return job.id if meant == (job.schedd,) else full_name(job.schedd, job.id, self._pool)

    @cached_property
    def _schedds_by_cluster(self) -> dict[str, set[str]]:
        schedds: dict[str, set[str]] = {}
        for job in self._pool.jobs:
            schedds.setdefault(cluster_of(job.id), set()).add(job.schedd)
        return schedds

    def _advice_to_the_owner_of(self, jobs: list[Job]) -> OwnersAdvice | None:
        """If that is the caller."""
        caller = self._caller
        if caller and all(is_owned_by(job, caller.name) for job in jobs):
            return OwnersAdvice(self.gates, caller)
        return None

    def about_state(self, job: Job, called: str, state: State) -> Answer:
        opening = f"Job {called} of {short(charged_name(job.ad))} {state.predicate}."
        lines = (opening, *state.details)
        return self.answer(subject=called, cause=state.cause, basis=state.basis, lines=lines)

    def about_job(self, job: Job, called: str) -> Answer:
        if not is_waiting(job):
            return self.about_state(job, called, state_of(job, self._pool))
        gates = self.gates
        cause = gates.cause_of(job)
        if key_of(job) in gates.trials.promised and cause is Cause.BUSY:
            return self.about_state(job, called, promised(gates.trials.promised[key_of(job)]))
        obstacle = self._obstacles.of(job, cause)
        census = self._analyst.census(job)
        queue = self._pool.idle[job.submitter, job.schedd]
        place = self._pool.place_of(job)
        opening = f"Job {called} of {short(charged_name(job.ad))} {self._wait(job)}"
        lines = [f"{opening}: {obstacle.summary}.", " ".join(obstacle.before)]
        says_nothing = cause in _GOES_WITHOUT_SAYING and set(census.machines) == {Verdict.FITS}
        if cause is not Cause.DEFERRED and cause.gate is not Gate.START and not says_nothing:
            lines += census_lines(self._analyst, census)
        lines += [
            " ".join(obstacle.after),
            " ".join(obstacle.beyond),
            _tries(job),
            _place(job, place, len(queue)),
            *(self._splintering(queue) if cause in _SLOWED_BY_AUTOCLUSTERS else ()),
        ]
        starts = gates.trials.of(job).starts
        ahead = [each for each in queue[:place] if key_of(each) not in starts]
        advice = self._advice_to_the_owner_of([job])
        if advice:
            remedies = advice.for_one(job, cause, ahead)
            lines += advice.faults({cause: [job]}, remedies)
        else:
            changes = chain(
                candidates.to_the_pool(gates, job, cause, ahead),
                candidates.to_the_job(gates, job, cause),
            )
            remedies = proven(changes, gates.trials.of(job), [job])
        return self.answer(
            subject=called,
            cause=cause,
            basis=obstacle.basis,
            lines=tuple(filter(None, lines)),
            machines=census.counts,
            remedies=remedies,
            is_for_owner=bool(advice),
        )

    def _wait(self, job: Job) -> str:
        """A job that keeps coming back has always only just begun to wait."""
        submitted = number_in(job.ad, "qdate")
        if submitted and tries_of(job.ad):
            return f"has been in the queue for {span(max(0, self._pool.now - submitted))}"
        seconds = waited(job, self._pool.now)
        return "is idle" if seconds is None else f"has waited {span(seconds)}"

    def _splintering(self, queue: list[Job]) -> list[str]:
        found = splintered(self._analyst, self.gates.trials.next, queue)
        return [splintering_in_words(found)] if found else []

    def about_crowd(self, name: str, members: Collection[str], is_group: bool) -> Answer:
        """A submitter, or a group with its subgroups."""
        theirs = [job for job in self._pool.jobs if is_of(job, members)]
        queues = [jobs for jobs in self._pool.idle.values() if is_of(jobs[0], members)]
        waiting = [job for jobs in self._pool.idle.values() for job in jobs if is_of(job, members)]
        lines = [self._opening(name, members, waiting)]
        if is_group:
            lines += self._about_the_group(name, members, waiting)
        answer = self.about_jobs(name, waiting, self._unseen(members), names_owners=is_group)
        lines += answer.lines
        longest_first = sorted(queues, key=len, reverse=True)
        asides = next(filter(None, map(self._splintering, longest_first)), [])
        return replace(
            answer,
            lines=(*lines, *asides, *self._about_the_rest(theirs, members)),
            shorter=answer.shorter | dict.fromkeys(asides, ""),
        )

    def about_jobs(
        self, name: str, waiting: list[Job], unseen: int = 0, names_owners: bool = False
    ) -> Answer:
        """Waiting jobs by cause, a line for each. `unseen` more wait, and have no ad here."""
        gates = self.gates
        by_cause: dict[Cause, list[Job]] = {}
        for job in waiting:
            by_cause.setdefault(gates.cause_of(job), []).append(job)
        counts = Counter({cause: len(jobs) for cause, jobs in by_cause.items()})
        counts += Counter({Cause.UNKNOWN: unseen})
        jobs = {cause: counts[cause] for cause in by_weight(counts)}
        main = next(iter(jobs), Cause.RUNNING)
        if not waiting:
            return self.answer(subject=name, cause=main, basis=Basis.INFERRED, lines=(), jobs=jobs)
        causes = [cause for cause in jobs if cause in by_cause]
        lines, shorter = [], {}
        for rank, cause in enumerate(causes):
            is_told = rank < _CAUSES_TOLD or cause.needs_mending
            for nth, alike in enumerate(self._by_culprit(by_cause[cause], cause)):
                lines.append(self._item(alike, cause, names_owners, in_full=is_told))
                must_be_told = rank == nth == 0 or cause.needs_mending
                in_brief = self._item(alike, cause, names_owners, in_full=False)
                if not must_be_told and in_brief != lines[-1]:
                    shorter[lines[-1]] = in_brief
        by_cause = {cause: by_cause[cause] for cause in causes}
        first = by_cause[causes[0]][0]
        advice = self._advice_to_the_owner_of(waiting)
        if advice:
            remedies = advice.for_many(by_cause)
            lines += advice.faults(by_cause, remedies)
        else:
            changes = (
                change
                for cause, alike in by_cause.items()
                for change in candidates.to_the_pool(gates, alike[0], cause, alike)
            )
            remedies = proven(changes, gates.trials.of(first), waiting)
        return self.answer(
            subject=name,
            cause=main,
            basis=self._obstacles.of(first, causes[0]).basis,
            lines=tuple(lines),
            shorter=shorter,
            machines=self._analyst.census(first).counts,
            jobs=jobs,
            remedies=remedies,
            is_for_owner=bool(advice),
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
        view = self.gates.trials.next.view
        group = view.groups[name.lower()]
        text = Quotas(view).origin(group)
        is_in_cores = not view.switched_off("NEGOTIATOR_USE_SLOT_WEIGHTS")
        cores = self._cores_of(members)
        if group.accepts_surplus and is_in_cores and cores >= (group.quota or 0) + 1:
            text += ", and it holds more"
        is_short = is_in_cores and waiting and cores <= (group.quota or 0) - 1
        above = _above_their_quotas(view.groups, outside=name) if is_short else []
        if above:
            text += f". It holds less, while {listing(above)} {agree(len(above), 'are')} over quota"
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
        promised = self.gates.trials.promised
        if cause is Cause.BUSY and promised:
            matched = [job for job in jobs if key_of(job) in promised]
            return list(
                filter(None, [[job for job in jobs if key_of(job) not in promised], matched])
            )
        if cause not in (Cause.NEVER_FITS, Cause.REFUSED):
            return [jobs]
        culprits: dict[Fit, Hashable] = {}
        alike: dict[Hashable, list[Job]] = {}
        for job in jobs:
            fit = self._analyst.fit(job)
            if fit not in culprits:
                # A request that is undefined fails the same clause as one that is too large.
                has_a_size = self._analyst.census(job).has_a_size
                culprits[fit] = in_detail(self._analyst, job).culprit, has_a_size
            alike.setdefault(culprits[fit], []).append(job)
        lists = sorted(alike.values(), key=len, reverse=True)
        rest = list(chain(*lists[_CULPRITS_TOLD:]))
        return [*lists[:_CULPRITS_TOLD], rest] if rest else lists

    def in_a_sentence(self, jobs: list[Job], cause: Cause) -> str:
        return self._item(jobs, cause, names_owner=True, in_full=True).removeprefix(ITEM)

    def _item(self, jobs: list[Job], cause: Cause, names_owner: bool, in_full: bool) -> str:
        job = jobs[0]
        example = self.name_of(job) + (f" of {short(job.submitter)}" if names_owner else "")
        if cause is Cause.NEXT_CYCLE:
            return f"{ITEM}{count(len(jobs), 'job')} would start in the next cycle."
        which = f"{ITEM}{some_jobs(len(jobs), example)}"
        slot = self.gates.trials.promised.get(key_of(job))
        if slot and cause is Cause.BUSY:
            return f"{which}: it {promised(slot).predicate}."
        obstacle = self._obstacles.of(job, cause)
        sentences = [f"{which}: {obstacle.summary}."]
        if in_full:
            sentences += obstacle.before
            if cause.gate is Gate.START:
                sentences += filter(None, [_tries(job)])
            elif not obstacle.before:
                sentences += nearest_in_words(self._analyst, self._analyst.census(job))
            sentences += [*obstacle.after[:1], *obstacle.beyond]
        return " ".join(sentences)

    def _unseen(self, members: Collection[str]) -> int:
        return sum(self._pool.unseen.get(name, 0) for name in members)

    def about_the_unmatched(self, jobs: list[Job]) -> Iterator[str]:
        """A few of those that need no match, such as a DAG that keeps its nodes back."""
        others = [job for job in jobs if not is_waiting(job) and not is_running(job)]
        states = [(job, state_of(job, self._pool)) for job in others]
        detailed = [(job, state) for job, state in states if state.details]
        for cause in (Cause.NOT_NEGOTIATED, Cause.RUNNING):
            alike = [(job, state) for job, state in detailed if state.cause is cause]
            for job, state in alike[:2]:
                yield " ".join([f"Job {self.name_of(job)} {state.predicate}.", *state.details])

    def _about_the_rest(self, jobs: list[Job], members: Collection[str]) -> Iterator[str]:
        """Those that wait for something other than a match."""
        yield from about_the_held(jobs, self.name_of)
        yield from self.about_the_unmatched(jobs)
        if self._unseen(members):
            unseen = count(self._unseen(members), "more idle job")
            yield f"Its schedd counts {unseen} that negotop has no ad for, and cannot judge."


def _above_their_quotas(groups: Mapping[str, Group], outside: str) -> list[str]:
    """The furthest above first. Subgroups count for themselves."""
    excess = {
        group.name: group.usage - group.quota
        for key, group in groups.items()
        if group.usage is not None and group.quota is not None
        if key != ROOT and not f"{key}.".startswith(f"{outside.lower()}.")
    }
    return sorted((name for name in excess if excess[name] >= 1), key=lambda name: -excess[name])


def is_of(job: Job, submitters: Collection[str]) -> bool:
    """A parallel job is negotiated for under its scheduler's name, and is its owner's too."""
    return job.submitter in submitters or (job.parallel and charged_name(job.ad) in submitters)


def _tries(job: Job) -> str:
    tries = tries_of(job.ad)
    return " ".join(tries_in_words(tries)) if tries else ""


def _place(job: Job, place: int, length: int) -> str:
    owner = "its schedd's parallel" if job.parallel else f"{short(job.submitter)}'s"
    if length == 1:
        return f"It is the only job that waits in {owner} queue."
    return f"It is {ordinal(place)} of {length:,} in {owner} queue."
