"""Sets job starts beside matches. A match is not a start: a claim may fail, or run many jobs."""

from collections.abc import Iterable
from dataclasses import dataclass

from negotop.model.clock import Elapsed
from negotop.model.codes import JobChange, State, Via
from negotop.model.names import cluster_of
from negotop.model.observed import Cycle, JobEvent, Start
from negotop.past.event_clock import Moment
from negotop.past.open_matches import Offer, Offers, Owner, Recent
from negotop.pool.slot_ads import parent_name

_CLAIMING = 120  # seconds within which a schedd uses a match
_CHANGEOVER = 300  # seconds within which it puts the next job on a claim that it keeps


@dataclass(slots=True)
class _Job:
    schedd: str | None = None
    queued: float | None = None
    claimed: float | None = None  # when it was given a slot, if its input then took a while
    run: "_Run | None" = None


@dataclass(slots=True)
class _Run:
    owner: Owner | None
    ended: float | None = None


class StartTracker:
    """Give it each cycle, then the job events from before the next one's start."""

    def __init__(self) -> None:
        self._offers = Offers()
        self._jobs: Recent[str, list[_Job]] = Recent()  # several, if schedds share the event log
        self._runs: Recent[str | Owner | None, _Run] = Recent()  # the last on each slot
        self._schedd: str | None = None  # of the latest submission
        self._clock = Elapsed()
        self._watched_since: float | None = None  # from then on, the log has every match

    def add_cycle(self, cycle: Cycle, start: Moment) -> None:
        began = self._clock.seconds(start.time, start.fold)
        self._offers.add(cycle, began)
        if cycle.state is State.PARTIAL:
            self._watched_since = None
        elif self._watched_since is None:
            self._watched_since = began

    def stop_watching(self) -> None:
        """The log does not show the cycles that follow, so a start with no match proves nothing."""
        self._watched_since = None

    def starts(self, events: Iterable[JobEvent]) -> list[Start]:
        starts = []
        for event in events:
            now = self._clock.seconds(event.moment, event.moment.fold)
            if event.change is JobChange.STARTED:
                starts.append(self._start(event, now))
            else:
                self._note(event, now)
        return starts

    def _note(self, event: JobEvent, now: float) -> None:
        jobs = self._jobs.get(event.job, [])
        if event.change is JobChange.SUBMITTED:
            self._schedd = event.schedd
            others = [job for job in jobs if job.schedd != event.schedd]
            self._jobs.put(event.job, [*others, _Job(event.schedd, queued=now)])
            return
        if event.change is JobChange.GETTING_INPUT:
            job = self._waiting(event.job)[0]
            job.claimed = job.claimed or now
            return
        running = [job for job in jobs if job.run]
        job = (running or self._waiting(event.job))[0]
        if job.run:
            job.run.ended = now
        job.run = job.claimed = None
        job.queued = None if event.change is JobChange.HELD else now
        if event.change is JobChange.LEFT:
            self._jobs[event.job] = [other for other in jobs if other is not job]

    def _waiting(self, name: str) -> list[_Job]:
        """The jobs of that id that could be about to start. There is always one."""
        jobs = self._jobs.get(name) or [_Job(self._schedd)]
        self._jobs.put(name, jobs)
        return [job for job in jobs if not job.run] or jobs

    def _start(self, event: JobEvent, now: float) -> Start:
        job = self._which(event, now)
        claimed = job.claimed or now
        owner = self._offers.owner_of(event.job, job.schedd)
        offer = self._open_offer(event, job, owner, claimed)
        place = event.slot or owner  # before 10.x, events do not name the slot
        via = match_wait = None
        if offer and _led_to(offer, event.job, job.queued, claimed):
            offer.taken = True
            via, owner = Via.MATCH, offer.owner
            self._offers.note_owner(event.job, owner)
            self._offers.note_address(job.schedd, offer)
            match_wait = _wait(job.queued, offer.made)
        elif place and self._reuses_claim(self._runs.get(place), owner, claimed):
            via, owner = Via.REUSED_CLAIM, self._runs[place].owner
        elif event.slot and not offer and self._takes_leftovers(event.slot, owner, claimed):
            via = Via.LEFTOVERS
        start = Start(
            job=event.job,
            submitter=owner.submitter if owner else None,
            slot=event.slot,
            via=via,
            match_wait=match_wait,
            start_wait=_wait(job.queued, now),
            evidence=event.line,
        )
        job.run = _Run(owner)
        job.queued = job.claimed = None
        self._runs.put(event.slot or owner, job.run)
        return start

    def _which(self, event: JobEvent, now: float) -> _Job:
        """A start does not name its schedd, but the match for its slot does."""
        jobs = self._waiting(event.job)
        if len(jobs) == 1:
            return jobs[0]
        offer = self._offers.latest(event.slot, None, now)
        for job in jobs:
            if offer and offer.owner.schedd == job.schedd:
                return job
        return _Job()

    def _open_offer(
        self, event: JobEvent, job: _Job, owner: Owner | None, claimed: float
    ) -> Offer | None:
        offer = self._offers.latest(event.slot, owner, claimed)
        if owner or not offer:
            return offer
        logged = self._offers.logged_as(job.schedd)
        if logged and offer.owner.schedd:
            return offer if offer.owner.schedd == logged else None
        return offer if _is_for(offer, event.job) else None

    def _reuses_claim(self, last: _Run | None, owner: Owner | None, claimed: float) -> bool:
        if not last or self._watched_since is None or owner not in (None, last.owner):
            return False
        # While the last job ran, the slot was not free for a match from before the log began.
        ended = claimed if last.ended is None else last.ended
        return ended >= max(self._watched_since, claimed - _CHANGEOVER)

    def _takes_leftovers(self, slot: str, owner: Owner | None, claimed: float) -> bool:
        if self._watched_since is None or parent_name(slot) == slot:
            return False
        sent = self._offers.last_sent(slot, owner)
        return sent is not None and claimed <= sent + _CLAIMING


def _led_to(offer: Offer, job: str, queued: float | None, claimed: float) -> bool:
    """An old match still counts for a job of its request, whose input may have been slow."""
    if claimed <= offer.sent + _CLAIMING:
        return True
    was_waiting = queued is None or queued <= offer.sent
    return was_waiting and _is_for(offer, job)


def _is_for(offer: Offer, job: str) -> bool:
    return cluster_of(offer.job or "") == cluster_of(job)


def _wait(queued: float | None, until: float) -> float | None:
    return None if queued is None else max(0.0, until - queued)
