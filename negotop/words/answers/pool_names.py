"""The submitters, groups and machines that a pool has, by name."""

from collections.abc import Container

from negotop.engine.quotas import GroupTree
from negotop.model.names import group_of
from negotop.pool.jobs import charged_name
from negotop.pool.slot_ads import charged_user, machine_of
from negotop.pool.state import Pool
from negotop.words.answers.subjects import JobName, Names


def names_in(pool: Pool, wanted: str) -> Names:
    submitters = {job.submitter for job in pool.jobs} | {ad.name for ad in pool.submitters}
    submitters |= {charged_name(job.ad) for job in pool.jobs if job.parallel}
    submitters |= set(filter(None, map(charged_user, pool.slots)))
    if not any(wanted.lower() in name.lower() for name in submitters):  # it has no jobs now
        submitters |= {name for name in pool.accounts if "@" in name}
    tree = GroupTree(pool.config)
    groups = [node.name for node in tree.nodes] if tree.active else []
    return Names(groups, submitters, set(map(machine_of, pool.slots)))


def full_name(schedd: str, job_id: str, pool: Pool) -> str:
    """One that means the same job on any machine of the pool, in as few letters as will do."""
    if len(pool.schedd_names) == 1:
        return job_id
    briefly = JobName(schedd.partition("@")[0].partition(".")[0], 0, None)
    is_unique = list(filter(briefly.may_be_on, pool.schedd_names)) == [schedd]
    return f"{briefly.schedd if is_unique else schedd}#{job_id}"


def schedds_of(submitters: Container[str], pool: Pool) -> set[str]:
    """Those that have their jobs, or had when they last told the collector."""
    advertised = (ad for ad in pool.submitters if ad.idle or ad.running)
    schedds = {ad.schedd for ad in advertised if ad.name in submitters}
    return schedds | {job.schedd for job in pool.jobs if job.submitter in submitters}


def members_of(name: str, names: Names, pool: Pool) -> set[str]:
    """Of a group with its subgroups; a submitter is its own only member."""
    if name not in names.groups:
        return {name}
    prefix, named = f"{name.lower()}.", GroupTree(pool.config).named
    return {each for each in names.submitters if f"{group_of(each, named)}.".startswith(prefix)}
