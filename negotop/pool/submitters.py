"""Submitter ads, and the accountant's ads."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import NamedTuple

from negotop.classad import syntax
from negotop.classad.classads import Ad, number, optional_number, string
from negotop.model.names import DEDICATED, schedd_of
from negotop.model.observed import Account
from negotop.pool.jobs import Job, is_waiting, jobs_in, schedd_named_by
from negotop.pool.slot_ads import charged_user, is_claimed


class SubmitterAd(NamedTuple):
    """One submitter on one schedd."""

    name: str
    schedd: str
    idle: int = 0
    running: int = 0
    weighted: float = 0.0  # idle plus running, in slot weight
    heard: int = 0
    address: str = ""
    ad: Ad = {}
    job_priorities: range | None = None  # those that it offers, with USE_GLOBAL_JOB_PRIOS

    @property
    def job_priority(self) -> float:
        return self.job_priorities[-1] if self.job_priorities else float("-inf")

    @property
    def attributes(self) -> Ad:
        """What NEGOTIATOR_SUBMITTER_CONSTRAINT sees."""
        return {
            **self.ad,
            "name": syntax.quote(self.name),
            "scheddname": syntax.quote(self.schedd),
            "idlejobs": str(self.idle),
            "runningjobs": str(self.running),
        }


def submitter_from(ad: Ad) -> SubmitterAd:
    idle, running = number(ad, "idlejobs"), number(ad, "runningjobs")
    return SubmitterAd(
        name=string(ad, "name") or "",
        schedd=string(ad, "scheddname") or "",
        idle=int(idle),
        running=int(running),
        weighted=number(ad, "weightedidlejobs", idle) + number(ad, "weightedrunningjobs", running),
        heard=int(number(ad, "lastheardfrom")),
        address=schedd_of(string(ad, "scheddipaddr") or ""),
        ad=ad,
    )


def count_submitters(
    jobs: Iterable[Job], slots: Iterable[Ad], earlier: Iterable[SubmitterAd] = ()
) -> tuple[SubmitterAd, ...]:
    """The ads that the schedds would send, from the idle jobs and the claimed slots.

    All but the counts is kept from the `earlier` ads.
    """
    known = {(each.name, each.schedd): each.ad for each in earlier}
    ads: dict[tuple[str, str], SubmitterAd] = {}
    for job in filter(is_waiting, jobs):
        ad = _entry(ads, known, job.submitter, job.schedd)
        count = job.nodes * jobs_in(job)
        each = 1 if job.parallel else number(job.ad, "requestcpus", 1)
        ad = ad._replace(idle=ad.idle + count, weighted=ad.weighted + count * each)
        ads[job.submitter, job.schedd] = ad
    schedds = dict([*known, *ads])
    for slot in filter(is_claimed, slots):
        name = charged_user(slot)
        if name and not name.startswith(DEDICATED):
            ad = _entry(ads, known, name, schedd_named_by(slot) or schedds.get(name, ""))
            ad = ad._replace(running=ad.running + 1, weighted=ad.weighted + number(slot, "cpus", 1))
            ads[name, ad.schedd] = ad
    return tuple(ads.values())


def _entry(
    ads: Mapping[tuple[str, str], SubmitterAd],
    known: Mapping[tuple[str, str], Ad],
    name: str,
    schedd: str,
) -> SubmitterAd:
    return ads.get((name, schedd)) or SubmitterAd(name, schedd, ad=known.get((name, schedd), {}))


def account_from(ad: Ad) -> Account:
    known = partial(optional_number, ad)
    entitled = known("submitterlimit")
    has_overflowed = (entitled or 0) < 0  # a group with no room to grow gives the lowest integer
    return Account(
        name=string(ad, "name") or "",
        priority=known("priority"),
        factor=known("priorityfactor"),
        usage=known("weightedresourcesused"),
        share=known("submittershare"),
        entitled=None if has_overflowed else entitled,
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
