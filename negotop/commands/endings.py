"""What a job history adds to the answers of `why`: how a job ended, or when it should start."""

from collections.abc import Callable
from functools import cache, partial
from typing import TypeVar

from msgspec.structs import replace

from negotop.commands.histories import Past
from negotop.errors import NegotopError
from negotop.model.answers import Answer
from negotop.model.causes import (
    Cause,
    Trait,
)
from negotop.output.progress import Progress, complain
from negotop.pool.state import Pool
from negotop.whatif.forecasts import ads_in, forecast
from negotop.words.answers.job_ids import Asker

_MOST_ADS = 10_000  # beyond these a forecast takes too long to make unasked
_TOO_LARGE = "on a pool this large, a forecast of the start takes a while; `negotop when` makes one"
Found = TypeVar("Found")


def asker_at(past: Past, pool: Pool | None) -> Asker:
    return Asker(
        local_schedd=past.pools.local_schedd(pool) if pool else None,
        look_up=cache(lambda search: _or_none(past, partial(past.departures, search))),
        runs_on_record=lambda: _or_none(past, past.last_day),
    )


def _or_none(past: Past, read: Callable[[], list[Found]]) -> list[Found]:
    """A history that was not asked for must not keep the answer back."""
    try:
        return read()
    except NegotopError as error:
        if past.names:
            raise
        complain(f"{error}; going without the history")
        return []


def with_forecasts(answers: list[Answer], pool: Pool, past: Past) -> tuple[list[Answer], list[str]]:
    """With any remarks on them."""
    if not past.may_exist or not any(map(_may_start, answers)):
        return answers, []
    if ads_in(pool) > _MOST_ADS and not past.names:
        return answers, [_TOO_LARGE]
    try:
        return _forecasts_added(answers, past)
    except NegotopError as error:
        if past.names:
            raise
        return answers, [f"there is no forecast: {error}"]


def _may_start(answer: Answer) -> bool:
    """Only an answer about waiting jobs has judged the machines."""
    causes = answer.jobs or [answer.cause]
    is_waiting = answer.machines is not None or answer.cause is Cause.NOT_MATERIALIZED
    return answer.from_pool and is_waiting and any(map(_may_pass, causes))


def _may_pass(cause: object) -> bool:
    return isinstance(cause, Cause) and not cause.has(Trait.LASTING)


def _forecasts_added(answers: list[Answer], past: Past) -> tuple[list[Answer], list[str]]:
    setup = past.for_forecast()
    if not setup.knows_run_times:
        return answers, []
    ended, remarks = [], []
    with Progress() as progress:
        watch = partial(progress.fraction, label="running the pool forward")
        for answer in answers:
            result = forecast(setup, answer.subject, None, watch) if _may_start(answer) else None
            if result and result.hopeful:
                answer = replace(answer, forecast=result)
                remarks += result.remarks
            ended.append(answer)
    return ended, remarks
