"""A forecast in words, the same on the screen and in text."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from negotop.model.forecast import Forecast, Hindsight, Range, Wait
from negotop.readable import sentence, span

NO_HISTORY = "with no history of finished jobs, run times are guesses and ranges are wide"
_NOT_IN_SIGHT = "not in sight"
_MINUTE = 60
_SLIGHT = 0.1  # of a range


def _time(seconds: float) -> str:
    """No forecast is good to the second."""
    minutes = max(1, round(seconds / _MINUTE))
    return f"{minutes} min" if minutes < 100 else span(seconds)


def in_brief(times: Range) -> str:
    """Such as "30 min (20 to 55)"."""
    early, likely, late = (None if each is None else _time(each) for each in times)
    if early is None:
        return _NOT_IN_SIGHT
    if likely is None:
        return f"{early} or later"
    if early == late:
        return likely
    unit = f" {likely.split()[-1]}"
    if late is None:
        return f"{likely} ({early} to unknown)"
    if early.endswith(unit) and late.endswith(unit):
        return f"{likely} ({early.removesuffix(unit)} to {late.removesuffix(unit)})"
    return f"{likely} ({early} to {late})"


def should(verb: str, times: Range, forecast: Forecast) -> str:
    """Follows a subject: "should start in about 30 min (20 to 55), around 14:35"."""
    known = _seen_until(forecast)
    if times.early is None:
        limit = "which is as far as it was simulated"
        return f"is unlikely to {verb} in the next {span(known)}, {limit}"
    if times.likely is None:
        longer = f"over {span(known)}" if times.early < known else "much longer"
        return f"may {verb} in {_time(times.early)}, but will probably take {longer}"
    moment = forecast.as_of + timedelta(seconds=times.likely)
    day = "" if moment.date() == forecast.as_of.date() else f"{moment:%A} "
    around = f"around {day}{moment:%H:%M}"
    if times.late is None:
        soonest = f"hardly before {_time(times.early)}, and perhaps much later"
        return f"should {verb} in about {_time(times.likely)}, {around}: {soonest}"
    return f"should {verb} in about {in_brief(times)}, {around}"


def first_and_last(waits: Sequence[Wait]) -> tuple[Range, Range]:
    starts = sorted((each.start for each in waits), key=lambda each: each.order)
    return starts[0], starts[-1]


def outlook(forecast: Forecast) -> Iterator[str]:
    """Of a submitter or a group."""
    hopeful = forecast.hopeful
    yield from the_hopeless(forecast)
    if hopeful:
        first, last = first_and_last(hopeful)
        other = "other " * (len(hopeful) < len(forecast.waits))
        jobs = f"{len(hopeful):,} {other}waiting jobs"
        if len(hopeful) == 1:
            yield f"Job {_name(hopeful[0], forecast)} {should('start', first, forecast)}."
        elif first.early is None:
            yield f"Each of the {jobs} {should('start', first, forecast)}."
        else:
            yield f"Of the {jobs}, the first {should('start', first, forecast)}."
            yield f"The last {should('start', last, forecast)}."
        if last.likely is None:
            slowest = max(hopeful, key=lambda each: each.start.order)
            yield f"Job {_name(slowest, forecast)} waits because {slowest.reason}."
    has_a_last = not hopeful or first_and_last(hopeful)[1].early is not None
    if forecast.last_end and has_a_last:
        which = "" if len(hopeful) == len(forecast.waits) else " that gets a time"
        yield f"The last job{which} {should('end', forecast.last_end, forecast)}."


def the_hopeless(forecast: Forecast) -> Iterator[str]:
    by_reason: dict[str, list[Wait]] = {}
    for wait in (each for each in forecast.waits if each.is_hopeless):
        by_reason.setdefault(wait.reason, []).append(wait)
    for reason, waits in by_reason.items():
        name = _name(waits[0], forecast)
        if len(waits) == 1:
            yield f"Job {name} gets no time: {reason}."
        else:
            yield f"{len(waits):,} jobs get no time, such as {name}: {reason}."


def _name(wait: Wait, forecast: Forecast) -> str:
    """Each schedd numbers its own jobs."""
    is_plain = all(each.schedd == wait.schedd for each in forecast.waits)
    return wait.job if is_plain else f"{wait.schedd}#{wait.job}"


def out_of_sight(forecast: Forecast) -> str:
    return f"What is {_NOT_IN_SIGHT} is unlikely in the next {span(_seen_until(forecast))}."


def _seen_until(forecast: Forecast) -> float:
    return min(forecast.horizon, forecast.reach or forecast.horizon)


def times_in_the_outlook(forecast: Forecast) -> list[Range]:
    return list(first_and_last(forecast.hopeful)) if forecast.hopeful else []


def method(forecast: Forecast, shown: Sequence[Range] | None = None) -> str:
    """How far it can be trusted. `shown` are the starts that are given, if not all of them."""
    text = f"A range should hold four times in five, going by {forecast.runs} simulated runs."
    starts = [wait.start for wait in forecast.waits] if shown is None else shown
    times = [each for start in starts for each in start]
    latest = max(filter(None, [*times, *(forecast.last_end or ())]), default=0)
    if forecast.reach and latest > forecast.reach:
        text += f" Past {span(forecast.reach)}, each queue is taken to keep its pace."
    if forecast.hindsight:
        text += f" {_in_hindsight(forecast.hindsight)}"
    if not forecast.has_history:
        text += f" {sentence(NO_HISTORY)}"
    return text


def _in_hindsight(seen: Hindsight) -> str:
    text = f"On this pool, {seen.held:.0%} of {seen.jobs:,} earlier ranges held"
    if abs(seen.stretch - 1) < _SLIGHT:
        return f"{text}."
    return f"{text}, so these are made {'wider' if seen.stretch > 1 else 'narrower'}."
