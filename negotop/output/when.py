"""The answer of `negotop when`: as text, or as lines of JSON."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime

from negotop.model.forecast import Forecast, Wait
from negotop.model.names import cluster_of
from negotop.output.jsonlines import iso_time
from negotop.output.layout import as_of, paragraph, table
from negotop.readable import ordinal, short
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


def queue_lines(forecast: Forecast, is_of_everyone: bool) -> Iterator[str]:
    if not forecast.waits:
        yield from paragraph(
            "negotop sees no job that waits for a match. `negotop why` tells of any others."
        )
    if len(forecast.hopeful) > 1 or (forecast.hopeful and is_of_everyone):
        yield from table(list(_rows(forecast.hopeful, is_of_everyone)), "<>>><")
        yield ""
    for text in the_hopeless(forecast) if is_of_everyone else [" ".join(outlook(forecast))]:
        yield from paragraph(text)


def _rows(waits: list[Wait], is_of_everyone: bool) -> Iterator[list[str]]:
    title, label = _grouping(waits, is_of_everyone)
    yield [title, "waiting", "first starts in", "last starts in", "mostly for"]
    alike: dict[str, list[Wait]] = {}
    for wait in waits:
        alike.setdefault(label(wait), []).append(wait)
    for name, own in alike.items():
        [(cause, _)] = Counter(each.cause for each in own).most_common(1)
        yield [name, f"{len(own):,}", *map(in_brief, first_and_last(own)), cause.label]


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
