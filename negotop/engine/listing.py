"""USE_GLOBAL_JOB_PRIOS: a submitter ad is listed once for each JobPrio."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from negotop.classad.classads import number
from negotop.engine.offering import Offering
from negotop.pool.config.settings import Config
from negotop.pool.submitters import SubmitterAd


def by_job_priority(
    ads: list[SubmitterAd], schedds: Mapping[str, Offering], config: Config
) -> list[SubmitterAd]:
    """With USE_GLOBAL_JOB_PRIOS, a copy of each ad for each JobPrio among its idle jobs."""
    if not config.flag("USE_GLOBAL_JOB_PRIOS"):
        return ads
    return [
        ad._replace(job_priorities=each) for ad in ads for each in _spans(ad, schedds[ad.schedd])
    ]


def _spans(ad: SubmitterAd, offering: Offering) -> Sequence[range | None]:
    """The schedd must have the knob too."""
    if "jobprioarray" not in ad.ad and not offering.schedd.config.flag("USE_GLOBAL_JOB_PRIOS"):
        return [None]
    jobs = offering.backlogs[ad.name].jobs if ad.name in offering.backlogs else []
    priorities = {int(number(job.ad, "jobprio")) for job in jobs}
    return [range(each, each + 1) for each in sorted(priorities, reverse=True)]


def consolidate(ads: list[SubmitterAd]) -> None:
    """Neighbouring copies of one ad become one, which offers their whole range of JobPrio."""
    merged = []
    for _, run in groupby(ads, key=lambda ad: (ad.name, ad.schedd)):
        copies = list(run)
        first, last = copies[0].job_priorities, copies[-1].job_priorities
        span = range(last[-1], first.stop) if first and last else None
        merged.append(copies[0]._replace(job_priorities=span))
    ads[:] = merged
