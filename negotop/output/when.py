"""The answer of `negotop when`: as text, or as lines of JSON."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from negotop.model.answers import Cluster
from negotop.model.causes import Cause
from negotop.model.forecast import Forecast, Wait
from negotop.model.names import cluster_of
from negotop.output.clusters import time_table
from negotop.output.jsonlines import iso_time
from negotop.output.layout import as_of, paragraph, table
from negotop.output.shortening import MOST_ROWS
from negotop.readable import agree, count, ordinal, short
from negotop.words.forecast import (
    first_and_last,
    in_brief,
    method,
    outlook,
    should,
    the_hopeless,
)


def job_lines(forecast: Forecast) -> Iterator[str]:
    """Several schedds may each have a job of that id."""
    for wait in forecast.waits:
        called = wait.job if len(forecast.waits) == 1 else f"{wait.schedd}#{wait.job}"
        job = f"Job {called} of {short(wait.owner)}"
        if wait.is_hopeless:
            yield from paragraph(f"{job} gets no time: {wait.reason}.")
            yield from paragraph(
                f"It cannot start while that lasts. `negotop why {wait.job}` says more."
            )
            continue
        yield from paragraph(f"{job} {should('start', wait.start, forecast)}.")
        place = f"It is {ordinal(wait.place)} in its queue. " if wait.place else ""
        yield from paragraph(f"{place}For now, {wait.reason}.")


def own_lines(clusters: Sequence[Cluster], forecast: Forecast, in_full: bool) -> Iterator[str]:
    yield from time_table(clusters, forecast, in_full, with_causes=True)
    yield ""
    held = sum(each.jobs.get(Cause.HELD, 0) for each in clusters)
    sentences = [f"{count(held, 'job')} {agree(held, 'are')} held."] if held else []
    yield from paragraph(" ".join([*sentences, *outlook(forecast)]))


def queue_lines(forecast: Forecast, is_of_everyone: bool, in_full: bool) -> Iterator[str]:
    if not forecast.waits:
        yield from paragraph(
            "negotop sees no job that waits for a match. `negotop why` tells of any others."
        )
    if len(forecast.hopeful) > 1 or (forecast.hopeful and is_of_everyone):
        yield from _table(forecast.hopeful, is_of_everyone, in_full)
        yield ""
    for text in the_hopeless(forecast) if is_of_everyone else [" ".join(outlook(forecast))]:
        yield from paragraph(text)


def _table(waits: list[Wait], is_of_everyone: bool, in_full: bool) -> Iterator[str]:
    """If they do not fit a screen, the rows with the most jobs."""
    title, label = _grouping(waits, is_of_everyone)
    alike: dict[str, list[Wait]] = {}
    for wait in waits:
        alike.setdefault(label(wait), []).append(wait)
    largest = sorted(alike, key=lambda name: -len(alike[name]))
    left_out = set() if in_full else set(largest[MOST_ROWS:])
    rows = [[title, "waiting", "first starts in", "last starts in", "mostly for"]]
    rows += [_row(name, own) for name, own in alike.items() if name not in left_out]
    yield from table(rows, "<>>><")
    if left_out:
        yield f"({count(len(left_out), f'more {title}')} left out; -v shows all.)"


def _row(name: str, waits: list[Wait]) -> list[str]:
    [(cause, _)] = Counter(each.cause for each in waits).most_common(1)
    return [name, f"{len(waits):,}", *map(in_brief, first_and_last(waits)), cause.label]


def _grouping(waits: list[Wait], is_of_everyone: bool) -> tuple[str, Callable[[Wait], str]]:
    submitters = {each.owner for each in waits}
    if is_of_everyone or len(submitters) > 1:
        show = short if len(set(map(short, submitters))) == len(submitters) else str
        return "submitter", lambda wait: show(wait.owner)
    if len({each.schedd for each in waits}) > 1:
        return "cluster", lambda wait: f"{wait.schedd}#{cluster_of(wait.job)}"
    return "cluster", lambda wait: cluster_of(wait.job)


def provenance(forecast: Forecast, now: datetime) -> Iterator[str]:
    when = as_of(forecast.as_of, now)
    if forecast.runs:
        yield from paragraph(f"(Times count from {when}. {method(forecast)})")
    else:
        yield from paragraph(f"(Inferred from the pool as of {when}.)")


def wait_json(wait: Wait, moment: datetime) -> str:
    record = {
        "job": wait.job,
        "schedd": wait.schedd,
        "submitter": wait.submitter,
        "place": wait.place,
        "cause": wait.cause,
        **wait.start._asdict(),
        "as_of": iso_time(moment),
    }
    return json.dumps(record, separators=(",", ":"))
