"""One schedd's side of a cycle: what it offers, and what it does with its matches."""

from collections.abc import Callable, Iterator
from math import inf
from typing import NamedTuple

from negotop.classad.classads import Ad
from negotop.engine.autoclusters import Autoclusters
from negotop.engine.groundwork import Groundwork
from negotop.engine.requests import Queue, Request, runs_of
from negotop.model.codes import Hold
from negotop.model.observed import Withheld
from negotop.pool.holds import is_left_out
from negotop.pool.jobs import Job, user_of
from negotop.pool.schedd_policy import ScheddPolicy
from negotop.pool.schedds import Schedd
from negotop.pool.submitters import SubmitterAd


class KeptBack(NamedTuple):
    """Requests, or parts of them, that one limit cut off."""

    hold: Hold
    requests: list[Request]


class Offer(NamedTuple):
    requests: list[Request]
    kept_back: list[KeptBack]


class Offering:
    def __init__(
        self, schedd: Schedd, autoclusters: Autoclusters, constraint: str | None, now: int
    ) -> None:
        """`constraint` is the negotiator's NEGOTIATOR_JOB_CONSTRAINT."""
        self.schedd = schedd
        self.queues: dict[str, Queue] = {}
        self._autoclusters = autoclusters
        self._constraint = constraint
        self._now = now
        self._policy = ScheddPolicy(schedd, schedd.load)
        self._is_curbed = self._policy.is_curbed(now)
        self._per_turn = self._policy.offers_per_turn()
        self._room = self._policy.most_running - schedd.load.running
        self._room_when_asked = self._room
        self._uploading: dict[str, int] = {}
        self._untried: dict[str, tuple[list[KeptBack], set[int]]] = {}

    def enqueue(self, submitter: str, batches: list[list[Job]], groundwork: Groundwork) -> None:
        queue = (submitter, self.schedd.name)
        numbers = groundwork.call(("autoclusters", queue), _numbered, self._autoclusters, batches)
        holds = [self._policy.hold_on(jobs[0], self._now) for jobs in batches]
        for place, jobs in enumerate(batches if self._constraint else ()):
            if not holds[place] and is_left_out(jobs[0], self._constraint, self._now):
                holds[place] = Hold.JOB_CONSTRAINT
        runs = groundwork.call(("runs", queue), runs_of, batches, numbers, holds)
        self.queues[submitter] = Queue(runs, self._policy.offers_singly)
        uploading = self.schedd.load.uploading
        users = {user_of(jobs[0].ad) for jobs in batches} if uploading else ()
        self._uploading[submitter] = sum(uploading[user] for user in users)

    def be_asked(self) -> None:
        """It counts its room now, although the requests may be matched much later."""
        self._room_when_asked = self._room

    def offer(self, ad: SubmitterAd) -> Offer:
        queue = self.queues.get(ad.name)
        requests = queue.requests(ad) if queue is not None else []
        if not requests or requests[0].job.parallel:
            return Offer(requests, [])
        hold, left = self._most_offers(ad.name)
        offer = Offer([], [])
        has_own_limits = bool(self.schedd.user_limits)
        if not has_own_limits and left >= sum(request.count for request in requests):
            return Offer(requests, [])
        for place, request in enumerate(requests):
            if not left and not has_own_limits:
                offer.kept_back.append(KeptBack(hold, requests[place:]))
                break
            users_room = self._policy.room_for_user(request.job.ad) if has_own_limits else inf
            count = int(min(request.count, left, users_room))
            if count < request.count:
                rest = Request(request.job, request.autocluster, request.count - count)
                why = Hold.USER_LIMIT if users_room < left else hold
                offer.kept_back.append(KeptBack(why, [rest]))
                request = Request(request.job, request.autocluster, count)
            if count:
                offer.requests.append(request)
            left -= count
        return offer

    def _most_offers(self, submitter: str) -> tuple[Hold, float]:
        if self._is_curbed:
            return Hold.CURBED, 0
        per_turn = self._per_turn - self._uploading[submitter]
        if per_turn < self._room_when_asked:
            return Hold.OFFERS_PER_TURN, max(0, per_turn)
        return Hold.MAX_JOBS_RUNNING, max(0, self._room_when_asked)

    def request_ad(self, job: Job) -> Ad:
        return self._autoclusters.as_sent(self._policy.request_ad(job))

    def take(self, request: Request, fits: Callable[[Ad], bool]) -> Job | None:
        """The job that it will run on a matched slot. With no room, it lets the match go."""
        if self._room <= 0:
            return None
        queue = self.queues[request.job.submitter]
        job = queue.take(request, lambda other: fits(self._policy.request_ad(other)))
        if job and not job.parallel:
            self._room -= 1
        return job

    def note_untried(self, submitter: str, kept_back: list[KeptBack], rejected: set[int]) -> None:
        """What a limit kept back in its latest turn, and the autoclusters that failed in it."""
        self._untried[submitter] = kept_back, rejected

    def _never_tried(self, submitter: str) -> Iterator[KeptBack]:
        kept_back, rejected = self._untried.get(submitter, ([], set()))
        for hold, requests in kept_back:
            yield KeptBack(hold, [each for each in requests if each.autocluster not in rejected])

    @property
    def _stop(self) -> Hold | None:
        """What now keeps back every job."""
        if self._room <= 0:
            return Hold.MAX_JOBS_RUNNING
        return Hold.CURBED if self._is_curbed else None

    def left_waiting(self, submitter: str) -> Iterator[tuple[list[Job], int, Hold | None]]:
        """Like jobs with their autocluster, and what kept them from being tried, if anything."""
        kept_back, stop = self._never_tried(submitter), self._stop
        untried = {each.autocluster: hold for hold, requests in kept_back for each in requests}
        for run in self.queues[submitter]:
            hold = run.hold or stop or untried.get(run.autocluster)
            yield run.jobs[run.taken :], run.autocluster, hold

    def withheld(self, submitter: str) -> Iterator[Withheld]:
        """Of the jobs that still wait, those that the negotiator never got to try."""
        counts = self.queues[submitter].by_hold()
        free_to_go = counts.pop(None, 0)
        if free_to_go and self._stop:
            counts[self._stop] = free_to_go
        else:
            for hold, requests in self._never_tried(submitter):
                jobs = min(sum(each.count for each in requests), free_to_go)
                counts[hold] += jobs
                free_to_go -= jobs
        limits = {
            Hold.MAX_JOBS_RUNNING: self._policy.most_running,
            Hold.OFFERS_PER_TURN: self._per_turn,
        }
        for each, jobs in counts.items():
            if each and jobs:
                limit = limits.get(each, inf)
                yield Withheld(
                    submitter=submitter,
                    schedd=self.schedd.name,
                    hold=each,
                    jobs=jobs,
                    limit=None if limit == inf else limit,
                    assumed=each is Hold.OFFERS_PER_TURN and not self.schedd.knobs_are_known,
                )


def _numbered(autoclusters: Autoclusters, batches: list[list[Job]]) -> list[int]:
    return [autoclusters.of(jobs[0].ad) for jobs in batches]
