"""A pool at one moment, and how to read its jobs, submitters and accounts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import NamedTuple

from negotop import limits
from negotop.model.names import DEDICATED, schedd_of
from negotop.model.observed import Account
from negotop.pool.classads import Ad, number, optional_number, string
from negotop.pool.config import Config
from negotop.pool.slot_ads import charged_user, is_claimed

IDLE = 1
PARALLEL_UNIVERSES = (8, 11)
UNMATCHED_UNIVERSES = (7, 9, 12)  # scheduler, grid and local jobs never go to the negotiator
_ORDER = ("prejobprio1", "prejobprio2", "jobprio", "postjobprio1", "postjobprio2")


class Job(NamedTuple):
    id: str
    submitter: str
    schedd: str
    ad: Ad

    @property
    def parallel(self) -> bool:
        return self.submitter.startswith(DEDICATED)

    @property
    def nodes(self) -> int:
        return (
            min(max(1, int(number(self.ad, "maxhosts"))), limits.SIMULATED_ADS)
            if self.parallel
            else 1
        )


class SubmitterAd(NamedTuple):
    """One submitter on one schedd."""

    name: str
    schedd: str
    idle: int
    running: int
    weighted: float  # idle plus running, in slot weight
    heard: int = 0
    address: str = ""


@dataclass(frozen=True)
class Pool:
    slots: tuple[Ad, ...]
    jobs: tuple[Job, ...]
    submitters: tuple[SubmitterAd, ...]
    accounts: Mapping[str, Account]
    config: Config
    now: int
    remarks: tuple[str, ...] = ()

    @cached_property
    def idle(self) -> dict[tuple[str, str], list[Job]]:
        """The jobs waiting for a match, by submitter and schedd, in the order that the schedd
        offers them.
        """
        waiting = sorted(
            filter(is_waiting, self.jobs),
            key=lambda job: (job.submitter, job.schedd, offer_order(job)),
        )
        return {
            key: list(jobs)
            for key, jobs in groupby(waiting, key=lambda job: (job.submitter, job.schedd))
        }


def job_from(ad: Ad) -> Job:
    schedd = (string(ad, "globaljobid") or "").partition("#")[0]
    parallel = number(ad, "jobuniverse") in PARALLEL_UNIVERSES
    submitter = (string(ad, "scheduler") or DEDICATED + schedd) if parallel else charged_name(ad)
    return Job(f"{ad.get('clusterid')}.{ad.get('procid')}", submitter, schedd, ad)


def charged_name(job: Ad) -> str:
    """The name that the accountant charges for a job."""
    user = string(job, "user") or string(job, "owner") or ""
    group = string(job, "accountinggroup")
    return f"{group}@{user.rpartition('@')[2]}" if group else user


def stands_for(job: Job, proc: str) -> bool:
    """Whether this is the ad of that job of its cluster.

    A grouped query gives one ad for a range of like jobs.
    """
    if "lastprocid" in job.ad:
        return number(job.ad, "procid") <= int(proc) <= number(job.ad, "lastprocid")
    return job.ad["procid"] == proc


def is_waiting(job: Job) -> bool:
    return (
        number(job.ad, "jobstatus", IDLE) == IDLE
        and number(job.ad, "jobuniverse") not in UNMATCHED_UNIVERSES
    )


def offer_order(job: Job) -> tuple[float, ...]:
    ad = job.ad
    priorities = [-number(ad, name) if name in ad else 0.0 for name in _ORDER]
    return (*priorities, number(ad, "clusterid"), number(ad, "procid"))


def submitter_from(ad: Ad) -> SubmitterAd:
    idle, running = number(ad, "idlejobs"), number(ad, "runningjobs")
    weighted = number(ad, "weightedidlejobs", idle) + number(ad, "weightedrunningjobs", running)
    name, schedd = string(ad, "name") or "", string(ad, "scheddname") or ""
    heard, address = int(number(ad, "lastheardfrom")), schedd_of(string(ad, "scheddipaddr") or "")
    return SubmitterAd(name, schedd, int(idle), int(running), weighted, heard, address)


def count_submitters(jobs: Iterable[Job], slots: Iterable[Ad]) -> tuple[SubmitterAd, ...]:
    """The ads that the schedds would send, from the idle jobs and the claimed slots."""
    ads: dict[tuple[str, str], SubmitterAd] = {}
    for job in filter(is_waiting, jobs):
        ad = ads.get((job.submitter, job.schedd)) or SubmitterAd(
            job.submitter, job.schedd, 0, 0, 0.0
        )
        weight = job.nodes if job.parallel else number(job.ad, "requestcpus", 1)
        ads[job.submitter, job.schedd] = ad._replace(
            idle=ad.idle + job.nodes, weighted=ad.weighted + weight
        )
    schedds = dict(ads.keys())
    for slot in slots:
        if is_claimed(slot) and (name := charged_user(slot)) and not name.startswith(DEDICATED):
            key = (name, schedds.get(name, ""))
            ad = ads.get(key) or SubmitterAd(*key, 0, 0, 0.0)
            ads[key] = ad._replace(
                running=ad.running + 1, weighted=ad.weighted + number(slot, "cpus", 1)
            )
    return tuple(ads.values())


def account_from(ad: Ad) -> Account:
    known = partial(optional_number, ad)
    entitled = known("submitterlimit")
    return Account(
        name=string(ad, "name") or "",
        priority=known("priority"),
        factor=known("priorityfactor"),
        usage=known("weightedresourcesused"),
        share=known("submittershare"),
        entitled=None
        if (entitled or 0) < 0
        else entitled,  # a group with no room to grow gives the lowest integer
        floor=known("floor"),
        ceiling=known("ceiling"),
    )


def unnumbered(ads: Iterable[Ad]) -> list[Ad]:
    """Takes apart ads that hold several accounts, as Name1, Priority1, Name2 and so on.

    condor_userprio prints that without -modular, and the bindings give it from the tenth account
    on.
    """
    accounts: list[Ad] = []
    for ad in ads:
        entries: dict[str, dict[str, str]] = {}
        for name, text in ad.items():
            stem = name.rstrip("0123456789")
            entries.setdefault(name[len(stem) :], {})[stem] = text
        accounts += [entry for entry in entries.values() if "name" in entry] or [ad]
    return accounts
