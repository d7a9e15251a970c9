"""A user's own jobs, and the clusters and DAGs that they were submitted as."""

from collections.abc import Iterable, Mapping

from negotop.classad.classads import number, string
from negotop.model.answers import Caller
from negotop.model.names import cluster_of
from negotop.pool.jobs import Job, user_of
from negotop.pool.state import Pool
from negotop.readable import short

ClusterKey = tuple[str, str]  # its schedd and its id


def is_owned_by(job: Job, name: str) -> bool:
    """Whatever accounting group or name it is charged to."""
    return name in (string(job.ad, "owner"), short(user_of(job.ad)))


def own_jobs(caller: Caller, pool: Pool) -> list[Job]:
    """On an access point only its own queue counts: the name may be another person's elsewhere."""
    is_anywhere = not caller.schedds
    here = (job for job in pool.jobs if is_anywhere or job.schedd in caller.schedds)
    return [job for job in here if is_owned_by(job, caller.name)]


def as_submitted(jobs: Iterable[Job]) -> dict[str, list[Job]]:
    """By cluster, oldest first. A DAG's nodes follow the job of its outermost DAGMan.

    Each has the name that `why` takes, with its schedd if there are several.
    """
    clusters: dict[ClusterKey, list[Job]] = {}
    for job in jobs:
        clusters.setdefault((job.schedd, cluster_of(job.id)), []).append(job)
    keys = sorted(clusters, key=lambda key: (key[0], number(clusters[key][0].ad, "clusterid")))
    names_schedds = len({schedd for schedd, _ in keys}) > 1
    submitted: dict[str, list[Job]] = {}
    for key in keys:
        schedd, cluster = _outermost(key, clusters)
        name = f"{schedd}#{cluster}" if names_schedds else cluster
        submitted.setdefault(name, []).extend(clusters[key])
    return submitted


def _outermost(key: ClusterKey, clusters: Mapping[ClusterKey, list[Job]]) -> ClusterKey:
    """A DAGMan is older than its nodes, so an ad that says otherwise leads nowhere."""
    ad = clusters[key][0].ad
    dagman = (key[0], ad.get("dagmanjobid", ""))
    if dagman in clusters and number(ad, "dagmanjobid") < number(ad, "clusterid"):
        return _outermost(dagman, clusters)
    return key
