"""A DAG: what DAGMan last reported in its own ad, and the jobs of its nodes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from negotop.classad.classads import Ad, number
from negotop.pool.jobs import RUNNING, Job

_SCHEDULER_UNIVERSE = "7"
_STARTS_WITHIN = 15  # seconds


class Report(NamedTuple):
    """DAGMan's count of its nodes, which can be minutes old."""

    total: int
    done: int
    failed: int
    futile: int  # a node before them has failed
    unready: int  # they wait for the nodes before them
    ready: int
    in_scripts: int  # PRE or POST
    queued: int
    made_at: int
    is_the_first: bool  # from before it submitted anything


class Dag(NamedTuple):
    job: Job  # DAGMan's own
    nodes: list[list[Job]]  # those in the queue, but for nested DAGs; a node is a cluster
    nested: list["Dag"]

    def with_nested(self) -> Iterator["Dag"]:
        yield self
        for dag in self.nested:
            yield from dag.with_nested()


def report_in(ad: Ad) -> Report:
    def nodes(state: str) -> int:
        return int(number(ad, f"dag_nodes{state}"))

    made_at = int(number(ad, "dag_adupdatetime"))
    is_early = 0 < made_at < number(ad, "enteredcurrentstatus") + _STARTS_WITHIN
    return Report(
        total=nodes("total"),
        done=nodes("done"),
        failed=nodes("failed"),
        futile=nodes("futile"),
        unready=nodes("unready"),
        ready=nodes("ready"),
        in_scripts=nodes("prerun") + nodes("postrun"),
        queued=nodes("queued"),
        made_at=made_at,
        is_the_first=is_early and not nodes("queued") and nodes("ready") > 0,
    )


def dag_run_by(job: Job, jobs: Iterable[Job]) -> Dag | None:
    """None unless it is a running DAGMan."""
    if not _runs_on_its_schedd(job):
        return None
    by_dag: dict[str, list[Job]] = {}
    for each in jobs:
        if each.schedd == job.schedd and "dagmanjobid" in each.ad:
            by_dag.setdefault(each.ad["dagmanjobid"], []).append(each)
    return _take_dag(job, by_dag)


def _runs_on_its_schedd(job: Job) -> bool:
    return job.ad.get("jobuniverse") == _SCHEDULER_UNIVERSE and job.ad.get("jobstatus") in RUNNING


def _take_dag(job: Job, by_dag: dict[str, list[Job]]) -> Dag | None:
    """Its jobs are taken out of `by_dag`, so a DAG that names itself is followed only once."""
    own = by_dag.pop(job.ad["clusterid"], [])
    if not own and "dag_nodestotal" not in job.ad:
        return None
    clusters: dict[str, list[Job]] = {}
    nested = []
    for each in own:
        inner = _take_dag(each, by_dag) if _runs_on_its_schedd(each) else None
        if inner:
            nested.append(inner)
        else:
            clusters.setdefault(each.ad["clusterid"], []).append(each)
    return Dag(job, list(clusters.values()), nested)
