"""The caller's clusters and DAGs: as tables that fit a screen, or for JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence

from negotop.model.answers import Cluster
from negotop.model.causes import Cause
from negotop.model.forecast import ClusterTimes, Forecast
from negotop.output.layout import paragraph, table
from negotop.readable import count
from negotop.words.forecast import in_brief, out_of_sight

_ROWS = 6
_CAUSES_IN_A_ROW = 3
_IN_PART = "* Only of the jobs that are in the queue, and that run or can start here."


def state_table(clusters: Sequence[Cluster], in_full: bool) -> Iterator[str]:
    shown, left_out = _chosen(clusters, in_full)
    rows = [["cluster", "running", "not running"]]
    rows += [[_title(each), *_states([each])] for each in shown]
    if left_out:
        rows.append([f"{len(left_out):,} more", *_states(left_out)])
    yield from table(rows, "<><")
    if left_out:
        yield "(-v lists them all.)"


def time_table(
    clusters: Sequence[Cluster], forecast: Forecast, in_full: bool, with_causes: bool = False
) -> Iterator[str]:
    """Without their causes, the clusters that get no time are not worth a row."""
    if not with_causes:
        clusters = [each for each in clusters if each.name in forecast.clusters]
    shown, left_out = _chosen(clusters, in_full)
    rows = [["cluster", "next starts in", "last ends in", "state" if with_causes else ""]]
    for each in shown:
        cells = _times(each, forecast.clusters.get(each.name))
        rows.append([_title(each), *cells, each.cause.label if with_causes else ""])
    yield from table(rows, "<<<<")
    timed = [
        (each, forecast.clusters[each.name]) for each in shown if each.name in forecast.clusters
    ]
    if any(times.last_end.early is None for _, times in timed):
        yield from paragraph(out_of_sight(forecast))
    if not all(_is_whole(each, times) for each, times in timed):
        yield from paragraph(_IN_PART)
    if left_out:
        yield f"({count(len(left_out), 'more cluster')} left out; -v shows all.)"


def _chosen(clusters: Sequence[Cluster], in_full: bool) -> tuple[list[Cluster], list[Cluster]]:
    """Those to show, and the rest. Each cause gets a row in turn, for its newest cluster."""
    if in_full or len(clusters) <= _ROWS + 1:
        return list(clusters), []
    seen: Counter[Cause] = Counter()
    rank = {}
    for each in reversed(clusters):
        seen[each.cause] += 1
        is_one_more_running = each.cause is Cause.RUNNING and seen[each.cause] > 1
        rank[each.name] = (is_one_more_running, seen[each.cause], not each.cause.needs_mending)
    names = set(sorted(rank, key=rank.__getitem__)[:_ROWS])
    shown = [each for each in clusters if each.name in names]
    return shown, [each for each in clusters if each.name not in names]


def _title(cluster: Cluster) -> str:
    return f"{cluster.name} (DAG)" if cluster.is_dag else cluster.name


def _states(clusters: Sequence[Cluster]) -> list[str]:
    jobs: Counter[Cause] = Counter()
    for each in clusters:
        jobs.update(each.jobs)
    running = jobs.pop(Cause.RUNNING, 0)
    parts = [f"{number:,} {cause.label}" for cause, number in jobs.most_common(_CAUSES_IN_A_ROW)]
    others = sum(number for _, number in jobs.most_common()[_CAUSES_IN_A_ROW:])
    if others:
        parts.append(count(others, "other"))
    if failed := sum(each.failed_nodes for each in clusters):
        parts.append(count(failed, "failed node"))
    if to_come := sum(each.nodes_to_come for each in clusters):
        parts.append(f"{count(to_come, 'node')} to come")
    return [f"{running:,}", ", ".join(parts)]


def _times(cluster: Cluster, times: ClusterTimes | None) -> list[str]:
    if not times:
        return ["no time", "no time"]
    start = in_brief(times.next_start) if times.next_start else "-"
    return [start, in_brief(times.last_end) + ("" if _is_whole(cluster, times) else " *")]


def _is_whole(cluster: Cluster, times: ClusterTimes) -> bool:
    unfinished = sum(cluster.jobs.values()) - cluster.jobs.get(Cause.FINISHED, 0)
    return times.jobs >= unfinished and not cluster.nodes_to_come


def cluster_record(cluster: Cluster, forecast: Forecast | None) -> dict[str, object]:
    times = forecast.clusters.get(cluster.name) if forecast else None
    return {
        "subject": cluster.name,
        "schedd": cluster.schedd,
        "cause": cluster.cause,
        "jobs": cluster.jobs,
        "is_dag": cluster.is_dag,
        "nodes_to_come": cluster.nodes_to_come,
        "failed_nodes": cluster.failed_nodes,
        "next_start": times.next_start._asdict() if times and times.next_start else None,
        "last_end": times.last_end._asdict() if times else None,
    }
