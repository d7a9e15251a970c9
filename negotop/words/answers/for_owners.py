"""Advice for the owner of some jobs: what they can change, and what to ask of an admin."""

import shlex
from collections.abc import Iterator, Mapping
from itertools import islice

from msgspec.structs import replace

from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.remedies import candidates
from negotop.diagnose.remedies.candidates import Proposal
from negotop.diagnose.remedies.proof import proven, unsticking
from negotop.model.answers import Caller, Remedy
from negotop.model.causes import Cause, Trait
from negotop.model.names import cluster_of
from negotop.pool.jobs import Job, is_waiting
from negotop.words.answers.pool_names import full_name

_MOST_EDITS = 2
_MOST_TRIED = 4  # clusters
_LONGEST_VALUE = 60  # characters, for a command that is worth printing
# Nothing that a user can change would mend these.
_FOR_AN_ADMIN = (
    Cause.NEGOTIATOR_DOWN,
    Cause.COLLECTOR_DOWN,
    Cause.NO_MACHINES,
    Cause.SCHEDD_ERROR,
    Cause.TIME_LIMIT,
    Cause.REMATCH_LOOP,
    Cause.OVERDUE,
    Cause.BROKEN,
    Cause.OFFLINE,
    Cause.EXCLUDED,
    Cause.STARVED,
)

ByCause = Mapping[Cause, list[Job]]


class OwnersAdvice:
    def __init__(self, gates: Gates, caller: Caller) -> None:
        self._gates = gates
        self._caller = caller
        self._pool = gates.analyst.pool

    def for_one(self, job: Job, cause: Cause, ahead: list[Job]) -> tuple[Remedy, ...]:
        """`ahead` are the jobs that must start before it can, and the job itself."""
        proposals = list(candidates.to_the_job(self._gates, job, cause))
        edit = self._first_to_help(proposals, [job], job.id)
        return (*filter(None, [edit]), *self._requests([job], cause, ahead))

    def for_many(self, by_cause: ByCause) -> tuple[Remedy, ...]:
        tried = (self._edit(*each) for each in islice(self._editable(by_cause), _MOST_TRIED))
        edits = islice(filter(None, tried), _MOST_EDITS)
        requests = (
            request
            for cause, jobs in by_cause.items()
            for request in self._requests(jobs, cause, jobs)
        )
        return (*edits, *islice(requests, 1))

    def faults(self, by_cause: ByCause, remedies: tuple[Remedy, ...]) -> list[str]:
        """A message about what only an admin can look into, unless a remedy has one."""
        cause = next((each for each in _FOR_AN_ADMIN if each in by_cause), None)
        if not cause or any(each.request for each in remedies):
            return []
        jobs = by_cause[cause]
        name = full_name(jobs[0].schedd, jobs[0].id, self._pool)
        return [_message(name, len(jobs), cause, "Could you look into it?")]

    def _requests(self, jobs: list[Job], cause: Cause, ahead: list[Job]) -> list[Remedy]:
        job = jobs[0]
        proposals = candidates.to_the_pool(self._gates, job, cause, ahead)
        fair = (each for each in proposals if each.request)
        name = full_name(job.schedd, job.id, self._pool)
        remedies = proven(fair, self._gates.trials.of(job), jobs, most=1)
        return [as_a_request(each, name, len(jobs), cause) for each in remedies]

    def _editable(self, by_cause: ByCause) -> Iterator[tuple[list[Job], Cause]]:
        """Each cluster that some change might help. Its place among the owner's others is none."""
        for cause, jobs in by_cause.items():
            clusters: dict[tuple[str, str], list[Job]] = {}
            for job in jobs if cause.has(Trait.OF_THE_JOB) else ():
                clusters.setdefault((job.schedd, cluster_of(job.id)), []).append(job)
            for alike in sorted(clusters.values(), key=len, reverse=True)[:_MOST_TRIED]:
                if any(candidates.to_the_job(self._gates, alike[0], cause)):
                    yield alike, cause

    def _edit(self, jobs: list[Job], cause: Cause) -> Remedy | None:
        """Of all the waiting jobs of the cluster if they are alike, and else of the first."""
        job, cluster = jobs[0], cluster_of(jobs[0].id)
        whole = [
            each
            for each in self._pool.jobs
            if each.schedd == job.schedd and cluster_of(each.id) == cluster
        ]
        which = f"each waiting job of cluster {cluster}"
        proposals = list(candidates.to_the_job(self._gates, job, cause, which))
        is_all = len(jobs) == sum(map(is_waiting, whole)) > 1
        if is_all and all(_suits_all(each, jobs) for each in proposals):
            waiting = f"-constraint 'ClusterId == {cluster} && JobStatus == 1'"
            target = cluster if len(jobs) == len(whole) else waiting
        else:
            proposals = list(candidates.to_the_job(self._gates, job, cause, f"job {job.id}"))
            jobs, target = [job], job.id
        return self._first_to_help(proposals, jobs, target)

    def _first_to_help(
        self, proposals: list[Proposal], jobs: list[Job], target: str
    ) -> Remedy | None:
        starting = proven(proposals, self._gates.trials.of(jobs[0]), jobs, most=1)
        remedy = starting[0] if starting else unsticking(proposals, self._gates, jobs)
        return self._with_a_command(remedy, jobs[0], target) if remedy else None

    def _with_a_command(self, remedy: Remedy, job: Job, target: str) -> Remedy:
        """`target` is how condor_qedit is told which jobs."""
        [(name, value)] = remedy.edits.items()
        if name == "JobPrio" or len(value) > _LONGEST_VALUE:  # the first has its own command
            return remedy
        is_elsewhere = len(self._pool.schedd_names) > 1 and (job.schedd,) != self._caller.schedds
        where = f"-name {shlex.quote(job.schedd)} " if is_elsewhere else ""
        setting = shlex.join([name, value])
        condition = (
            "If that is enough" if name.startswith("Request") else "If that is right for the work"
        )
        command = f"`condor_qedit {where}{target} {setting}`"
        return replace(remedy, effect=f"{remedy.effect} {condition}, run {command}.")


def _suits_all(proposal: Proposal, jobs: list[Job]) -> bool:
    """They have the same values now, and have been seen to use the same."""
    names = [*map(str.lower, proposal.edits), "memoryusage", "residentsetsize"]
    return all(job.ad.get(name) == jobs[0].ad.get(name) for job in jobs for name in names)


def as_a_request(remedy: Remedy, name: str, jobs: int, cause: Cause) -> Remedy:
    """A remedy that takes an admin, as a message from the owner of that many jobs like `name`."""
    assert remedy.request
    return replace(remedy, effect=_message(name, jobs, cause, remedy.request))


def _message(name: str, jobs: int, cause: Cause, request: str) -> str:
    mine = f"My job {name} waits" + (f", like {jobs - 1:,} more of mine" if jobs > 1 else "")
    return (
        f'This takes an admin. You could send one: "{mine}: {cause.summary}. {request} '
        f'`negotop why {name}` has the details."'
    )
