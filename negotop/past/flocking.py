"""Tells the jobs that ran in this pool from those that their schedd ran in another.

A schedd that flocks advertises in each pool that it flocks to, and has one history for them all.
"""

from collections import defaultdict
from collections.abc import Iterable

from negotop.classad.classads import string
from negotop.model.runs import PastJob
from negotop.pool.beyond import FLOCK_HOSTS
from negotop.pool.slot_ads import machine_of
from negotop.pool.state import Pool

AT_HOME = ""  # the `pool` of a job that did not flock
Guests = dict[str, list[str]]  # by a schedd that flocks here: what its jobs call this pool


def guests_of(pool: Pool, jobs: Iterable[PastJob]) -> Guests:
    """The machines that its jobs ran on show where a schedd belongs. Failing those, names do."""
    machines = set(map(machine_of, pool.slots))
    here = pool.config.text("FULL_HOSTNAME").lower()
    ran_here: defaultdict[str, dict[str, bool]] = defaultdict(dict)  # by schedd and pool
    for job in jobs:
        pools = ran_here[job.kind.schedd]
        if job.slot and not pools.get(job.kind.pool):
            pools[job.kind.pool] = job.slot.partition("@")[2] in machines
    guests = {}
    for schedd, pools in ran_here.items():
        if pools.pop(AT_HOME, False):
            continue
        ours = [name for name, was_here in pools.items() if was_here or _host(name) == here]
        if ours or (here in _flocks_to(schedd, pool) and not _is_on(here, schedd, pool)):
            guests[schedd] = ours
    return guests


def _flocks_to(name: str, pool: Pool) -> set[str]:
    schedd = pool.schedds.get(name)
    if not schedd:
        return set()
    listed = (string(schedd.ad, "effectiveflocklist") or "").replace(",", " ").split()
    if not listed and schedd.knobs_are_known:
        listed = schedd.config.names(FLOCK_HOSTS) or schedd.config.names("FLOCK_TO")
    return set(map(_host, listed))


def _is_on(host: str, schedd: str, pool: Pool) -> bool:
    return pool.schedd_hosts.get(schedd, "").lower() == host


def _host(collector: str) -> str:
    return collector.partition(":")[0].lower()
