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
from negotop.words.answers.job_ids import Asker

Found = TypeVar("Found")


def asker_at(past: Past, pool: Pool | None) -> Asker:
    return Asker(
        local_schedd=past.pools.local_schedd(pool) if pool else None,
        look_up=cache(lambda search: _or_none(past, partial(past.departures, search))),
        runs_on_record=lambda: _or_none(past, past.last_day),
        caller=past.pools.caller(pool) if pool else None,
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


def with_forecasts(answers: list[Answer], past: Past) -> tuple[list[Answer], list[str]]:
    """With any remarks on them."""
    if not any(_may_start(each) if past.may_exist else each.needs_room for each in answers):
        return answers, []
    try:
        return _forecasts_added(answers, past)
    except NegotopError as error:
        if past.names:
            raise
        return answers, [f"there is no forecast: {error}"]


def _may_start(answer: Answer) -> bool:
    """Only an answer about waiting jobs has judged the machines."""
    if answer.clusters is not None:  # those that run have an end to tell
        states = (cause for each in answer.clusters for cause in each.jobs)
        return any(not cause.needs_mending for cause in states)
    causes = answer.jobs or [answer.cause]
    is_waiting = answer.machines is not None or answer.cause is Cause.NOT_MATERIALIZED
    return answer.from_pool and is_waiting and any(map(_may_pass, causes))


def _may_pass(cause: object) -> bool:
    return isinstance(cause, Cause) and not cause.has(Trait.LASTING)


def _forecasts_added(answers: list[Answer], past: Past) -> tuple[list[Answer], list[str]]:
    from negotop.whatif.forecasts import forecast  # the answer itself need not wait for these
    from negotop.whatif.room_making import room_for

    setup = past.for_forecast()
    ended, remarks = [], []
    with Progress() as progress:
        watch = partial(progress.fraction, label="running the pool forward")
        for answer in answers:
            is_wanted = _may_start(answer) if setup.knows_run_times else answer.needs_room
            name = answer.subject if answer.clusters is None else past.pools.caller(setup.pool)
            result = forecast(setup, name, None, watch) if is_wanted else None
            if result and (result.hopeful or result.clusters):
                in_time = room_for(answer, result, setup, watch)
                if in_time or setup.knows_run_times:
                    answer = replace(answer, forecast=result, in_time=in_time)
                    remarks += result.remarks
            ended.append(answer)
    return ended, remarks
