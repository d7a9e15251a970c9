"""One schedd's side of a cycle: what it offers, and what it does with its matches."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from math import inf
from typing import NamedTuple

from negotop.classad.classads import Ad
from negotop.engine.autoclusters import Autocluster, Autoclusters
from negotop.engine.backlog import Backlog
from negotop.engine.requests import Queue, Request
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
    requests: Iterable[Request]


class Offering:
    def __init__(
        self,
        schedd: Schedd,
        backlogs: Mapping[str, Backlog],
        autoclusters: Autoclusters,
        constraint: str | None,
        now: int,
    ) -> None:
        """`backlogs` are by submitter. `constraint` is NEGOTIATOR_JOB_CONSTRAINT."""
        self.schedd = schedd
        self.backlogs = backlogs
        self.autoclusters = autoclusters
        self._queues: dict[str, Queue] = {}
        self._constraint = constraint
        self._now = now
        self._policy = ScheddPolicy(schedd, schedd.load)
        self._is_curbed = self._policy.is_curbed(now)
        self._per_turn = self._policy.offers_per_turn()
        self._room = self._policy.most_running - schedd.load.running
        self._room_when_asked = self._room
        self._untried: dict[str, tuple[list[KeptBack], set[Autocluster]]] = {}

    def queue(self, submitter: str) -> Queue:
        if submitter not in self._queues:
            backlog = self.backlogs[submitter]
            runs = backlog.runs(
                self.autoclusters, self._hold_on if self._may_hold(backlog) else None
            )
            singly = self._policy.offers_singly or backlog.jobs[0].parallel
            self._queues[submitter] = Queue(runs, singly)
        return self._queues[submitter]

    def count(self, submitter: str) -> int:
        """The slots that its unmatched jobs want."""
        jobs = self.backlogs[submitter].jobs
        wanted = sum(job.nodes for job in jobs) if jobs[0].parallel else len(jobs)
        return wanted - self.queue(submitter).taken

    def _may_hold(self, backlog: Backlog) -> bool:
        return bool(self._constraint) or self._policy.may_hold(backlog.names)

    def _hold_on(self, job: Job) -> Hold | None:
        hold = self._policy.hold_on(job, self._now)
        if not hold and is_left_out(job, self._constraint, self._now):
            return Hold.JOB_CONSTRAINT
        return hold

    def smallest(self, submitter: str) -> list[Ad]:
        """Of each kind that it may offer in its next turn, an ad that asks for the least."""
        backlog, queue = self.backlogs[submitter], self._queues.get(submitter)
        first = self._per_turn + (queue.taken if queue else 0)
        if self._may_hold(backlog) or backlog.jobs[0].parallel:
            first = inf
        return backlog.smallest(self.autoclusters, first)

    def be_asked(self) -> None:
        """It counts its room now, although the requests may be matched much later."""
        self._room_when_asked = self._room

    def offer(self, ad: SubmitterAd, kept_back: list[KeptBack]) -> Iterator[Request]:
        """One turn's requests. Once all are through, `kept_back` has what a limit cut off."""
        if ad.name not in self.backlogs:
            return
        requests = self.queue(ad.name).requests(ad.job_priorities)
        if self.backlogs[ad.name].jobs[0].parallel:
            yield from requests
            return
        hold, left = self._most_offers(ad.name)
        has_own_limits = bool(self.schedd.user_limits)
        for request in requests:
            if not left and not has_own_limits:
                kept_back.append(KeptBack(hold, chain([request], requests)))
                return
            users_room = self._policy.room_for_user(request.job.ad) if has_own_limits else inf
            count = int(min(request.count, left, users_room))
            if count < request.count:
                why = Hold.USER_LIMIT if users_room < left else hold
                kept_back.append(KeptBack(why, [request.of(request.count - count)]))
                request = request.of(count)
            if count:
                yield request
            left -= count

    def _uploading(self, submitter: str) -> int:
        uploading = self.schedd.load.uploading
        users = {user_of(job.ad) for job in self.backlogs[submitter].jobs} if uploading else ()
        return sum(uploading[user] for user in users)

    def _most_offers(self, submitter: str) -> tuple[Hold, float]:
        if self._is_curbed:
            return Hold.CURBED, 0
        per_turn = self._per_turn - self._uploading(submitter)
        if per_turn < self._room_when_asked:
            return Hold.OFFERS_PER_TURN, max(0, per_turn)
        return Hold.MAX_JOBS_RUNNING, max(0, self._room_when_asked)

    def request_ad(self, job: Job) -> Ad:
        return self.autoclusters.as_sent(self._policy.request_ad(job))

    def take(self, request: Request, fits: Callable[[Ad], bool]) -> Job | None:
        """The job that it will run on a matched slot. With no room, it lets the match go."""
        if self._room <= 0:
            return None
        queue = self._queues[request.job.submitter]
        job = queue.take(request, lambda other: fits(self._policy.request_ad(other)))
        if job and not job.parallel:
            self._room -= 1
        return job

    def note_untried(
        self, submitter: str, kept_back: list[KeptBack], rejected: set[Autocluster]
    ) -> None:
        """What a limit kept back in its latest turn, and the autoclusters that failed in it."""
        self._untried[submitter] = kept_back, rejected

    def _never_tried(self, submitter: str) -> list[KeptBack]:
        kept_back, rejected = self._untried.get(submitter, ([], set()))
        kept_back[:] = [  # the requests may come only once
            KeptBack(hold, [each for each in requests if each.autocluster not in rejected])
            for hold, requests in kept_back
        ]
        return kept_back

    @property
    def _stop(self) -> Hold | None:
        """What now keeps back every job."""
        if self._room <= 0:
            return Hold.MAX_JOBS_RUNNING
        return Hold.CURBED if self._is_curbed else None

    def left_waiting(self, submitter: str) -> Iterator[tuple[list[Job], Autocluster, Hold | None]]:
        """Like jobs with their autocluster, and what kept them from being tried, if anything."""
        kept_back, stop = self._never_tried(submitter), self._stop
        untried = {each.autocluster: hold for hold, requests in kept_back for each in requests}
        for run in self.queue(submitter):
            hold = run.hold or stop or untried.get(run.autocluster)
            yield run.jobs, run.autocluster, hold

    def withheld(self, submitter: str) -> Iterator[Withheld]:
        """Of the jobs that still wait, those that the negotiator never got to try."""
        counts: Counter[Hold | None] = Counter({None: self.count(submitter)})
        if self._may_hold(self.backlogs[submitter]):
            counts = self.queue(submitter).by_hold()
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
