"""How to read a job's ad."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from negotop import limits
from negotop.classad.classads import Ad, evaluated_string, flag, number, string
from negotop.model.names import DEDICATED

# A schedd writes these two attributes as plain numbers, so they are compared as text.
IDLE = "1"
RUNNING = ("2", "6", "7")  # also sending its output, or suspended: it has a shadow
_PARALLEL_UNIVERSES = ("8", "11")
UNMATCHED_UNIVERSES = ("7", "9", "12")  # scheduler, grid and local jobs need no negotiator
CHECKPOINT_CODE = "successcheckpointexitcode"
FACTORY_LIMITS = ("jobmaterializemaxidle", "jobmaterializelimit")
_ORDER = ("prejobprio1", "prejobprio2", "jobprio", "postjobprio1", "postjobprio2")
_UNUSUAL_ORDER = tuple(name for name in _ORDER if name != "jobprio")
_NO_PRIORITIES = (0.0,) * len(_ORDER)


class Job(NamedTuple):
    id: str
    submitter: str
    schedd: str
    ad: Ad
    batch: int = 0  # unless 0, jobs of one batch differ in nothing that a cycle looks at

    @property
    def parallel(self) -> bool:
        return self.submitter.startswith(DEDICATED)

    @property
    def nodes(self) -> int:
        if not self.parallel:
            return 1
        return min(max(1, int(number(self.ad, "maxhosts"))), limits.SIMULATED_ADS)


def schedd_named_by(ad: Ad) -> str:
    """Of a job, or of the job that a slot runs."""
    return (string(ad, "globaljobid") or "").partition("#")[0]


def is_parallel(ad: Ad) -> bool:
    return ad.get("jobuniverse") in _PARALLEL_UNIVERSES or flag(ad, "wantparallelscheduling")


def is_from_a_factory(ad: Ad) -> bool:
    return FACTORY_LIMITS[0] in ad or FACTORY_LIMITS[1] in ad


def checkpoints(ad: Ad) -> bool:
    """Whether it would resume where it was."""
    return CHECKPOINT_CODE in ad or number(ad, "committedtime") > 0


def yet_to_make(jobs: Iterable[Job]) -> Iterator[tuple[Job, Job]]:
    """The last job that each factory made, with each that is to come, which has the same ad."""
    made = (job for job in jobs if is_from_a_factory(job.ad))
    for last in {(job.schedd, job.ad["clusterid"]): job for job in made}.values():
        if number(last.ad, "jobmaterializepaused"):
            continue
        total = int(number(last.ad, "totalsubmitprocs"))
        for proc in range(int(number(last.ad, "jobmaterializenextprocid", total)), total):
            yield last, last._replace(id=f"{last.ad['clusterid']}.{proc}")


def job_from(ad: Ad, schedd: str, domain: str | None = None) -> Job:
    """`domain` is the schedd's ACCOUNTING_DOMAIN, if that is known."""
    if is_parallel(ad):
        submitter = string(ad, "scheduler") or DEDICATED + schedd
    else:
        submitter = charged_name(ad, domain)
    return Job(f"{ad.get('clusterid')}.{ad.get('procid')}", submitter, schedd, ad)


def user_of(job: Ad) -> str:
    return string(job, "user") or string(job, "owner") or ""


def charged_name(job: Ad, domain: str | None = None) -> str:
    """The name on its slot. Its submitter's differs in the `domain`, if its schedd has its own."""
    user, at, own_domain = user_of(job).rpartition("@")
    name = evaluated_string(job, "accountinggroup") or (user if at else own_domain)
    return f"{name}@{domain or own_domain}" if at or domain else name


def stands_for(job: Job, proc: str) -> bool:
    """Whether this is surely the ad of that job of its cluster.

    A grouped query gives one ad for like jobs, with only the first and the last of their ids.
    """
    if "lastprocid" not in job.ad:
        return job.ad["procid"] == proc
    first, last = number(job.ad, "procid"), number(job.ad, "lastprocid")
    has_gaps = jobs_in(job) != last - first + 1
    return int(proc) in (first, last) if has_gaps else first <= int(proc) <= last


def jobs_in(job: Job) -> int:
    """How many jobs the ad stands for."""
    return int(number(job.ad, "jobcount", 1)) if "lastprocid" in job.ad else 1


def single_jobs(jobs: Iterable[Job]) -> Iterator[Job]:
    """With one for each job of a grouped ad. Where an id is not known, `3.0+1` stands for it."""
    for job in jobs:
        if "lastprocid" in job.ad:
            yield from _ungrouped(job)
        else:
            yield job


def _ungrouped(job: Job) -> Iterator[Job]:
    ad = {name: text for name, text in job.ad.items() if name != "lastprocid"}
    first, last = int(number(ad, "procid")), int(number(job.ad, "lastprocid"))
    procs: Iterable[int | str] = range(first, last + 1)
    if jobs_in(job) != last - first + 1:
        procs = [first, *(f"{first}+{n}" for n in range(1, jobs_in(job) - 1)), last]
    for proc in procs:
        yield job._replace(id=f"{ad['clusterid']}.{proc}", ad=ad, batch=id(job.ad))


def cores_of(job: Job) -> float:
    return number(job.ad, "requestcpus", 1) * job.nodes


def is_waiting(job: Job) -> bool:
    ad = job.ad
    if ad.get("jobstatus", IDLE) != IDLE or ad.get("jobuniverse") in UNMATCHED_UNIVERSES:
        return False
    return ad.get("managed") != '"External"'  # the job router runs a copy of such a job


def out_of_touch_since(job: Job) -> float | None:
    """When the schedd lost the machine of a job that it still calls running."""
    since = number(job.ad, "jobdisconnecteddate")
    is_of_this_run = since and since >= number(job.ad, "jobcurrentstartdate")
    return since if is_of_this_run and is_running(job) else None


def is_running(job: Job) -> bool:
    """On a slot."""
    ad = job.ad
    return ad.get("jobstatus") in RUNNING and ad.get("jobuniverse") not in UNMATCHED_UNIVERSES


def status_since(job: Job) -> float:
    """When it was submitted, started, released or evicted; 0 if that is not known."""
    return number(job.ad, "enteredcurrentstatus") or number(job.ad, "qdate")


def waited(job: Job, now: int) -> float | None:
    return time_since(status_since(job), now)


def time_since(since: float, now: int) -> float | None:
    return max(0, now - since) if since and now else None


def in_batches(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    """The runs of neighbours that are known to be alike."""
    for batch, run in groupby(jobs, attrgetter("batch")):
        if batch:
            yield list(run)
        else:
            yield from [[job] for job in run]


def offer_order(job: Job) -> tuple[float, ...]:
    ad = job.ad
    place = (number(ad, "clusterid"), number(ad, "procid"))
    if ad.get("jobprio", "0") == "0" and ad.keys().isdisjoint(_UNUSUAL_ORDER):
        return _NO_PRIORITIES + place
    priorities = [-number(ad, name) if name in ad else 0.0 for name in _ORDER]
    return (*priorities, *place)
