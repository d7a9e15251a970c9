"""Makes a Pool of raw ads, checking that they are what they should be and saying what had to be
assumed.
"""

from collections.abc import Sequence

from negotop.errors import NegotopError
from negotop.pool.classads import Ad, number, string
from negotop.pool.config import Config
from negotop.pool.state import (
    Job,
    Pool,
    account_from,
    count_submitters,
    job_from,
    submitter_from,
    unnumbered,
)

_LATEST_TIME = 2**33
_NUMBERS = ("ClusterId", "ProcId", "IdleJobs", "Priority")


def assemble(
    source: str,
    slots: list[Ad],
    jobs: list[Ad],
    submitters: list[Ad] | None,
    accounts: list[Ad] | None,
    config: Config | None,
    remarks: Sequence[str] = (),
) -> Pool:
    accounts = accounts and unnumbered(accounts)
    _require(source, "slot", slots, "Name", "Requirements")
    _require(source, "job", jobs, "ClusterId", "ProcId", "Requirements", "User")
    _require(source, "submitter", submitters or [], "Name", "IdleJobs")
    _require(source, "userprio", accounts or [], "Name", "Priority")
    queue = tuple(map(job_from, jobs))
    assumed = {
        "no submitter ads: idle and running jobs are counted from the jobs and slots": submitters
        is None,
        "no priorities: everyone is taken to be new, with the best priority": accounts is None,
        "no config: HTCondor's defaults are assumed, so there are no groups": config is None,
    }
    ads = (
        count_submitters(queue, slots)
        if submitters is None
        else tuple(map(submitter_from, submitters))
    )
    if submitters is not None and len({ad.schedd for ad in ads}) == 1:
        queue = tuple(job if job.schedd else job._replace(schedd=ads[0].schedd) for job in queue)
    return Pool(
        slots=tuple(slots),
        jobs=queue,
        submitters=ads,
        accounts={account.name: account for account in map(account_from, accounts or [])},
        config=config or Config(),
        now=_taken_at(slots, queue),
        remarks=(*remarks, *(remark for remark, holds in assumed.items() if holds)),
    )


def _require(source: str, kind: str, ads: list[Ad], *names: str) -> None:
    for name in names:
        key, numeric = name.lower(), name in _NUMBERS
        for place, ad in enumerate(ads, 1):
            if key not in ad or (numeric and ad[key][0] == '"'):
                called = string(ad, "name") or string(ad, "globaljobid") or f"number {place}"
                fault = (
                    f"has {name} in quotes"
                    if key in ad
                    else f"has no {name}; is the file whole, and the right one?"
                )
                raise NegotopError(f"{source}: the {kind} ad {called} {fault}")


def _taken_at(slots: list[Ad], jobs: tuple[Job, ...]) -> int:
    texts = {job.ad.get("servertime") for job in jobs} | {
        slot.get("mycurrenttime") for slot in slots
    }
    times = (number({"time": text}, "time") for text in texts if text)
    return int(max((time for time in times if 0 < time < _LATEST_TIME), default=0))
