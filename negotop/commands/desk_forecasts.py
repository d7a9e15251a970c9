"""What `when` says of the jobs that an answer in the dashboard is about."""

from collections.abc import Iterator
from threading import Lock

from negotop.commands.desk_pools import PoolAtHand
from negotop.model.answers import Answer
from negotop.model.causes import Cause, Trait
from negotop.model.forecast import Forecast
from negotop.model.tickets import Outlook, Reply
from negotop.output.layout import notes, unwrapped
from negotop.output.when import job_lines, own_lines, provenance, queue_lines
from negotop.pipeline.desk import Tell
from negotop.sim.setup import Setup
from negotop.whatif.forecasts import forecast
from negotop.whatif.room_making import room_for

_FORECASTING = Lock()
_POLL = 0.1  # seconds


def outlook_of(reply: Reply, at_hand: PoolAtHand, tell: Tell) -> Outlook:
    """One at a time, since each run holds a whole pool."""
    if not any(map(_has_a_future, reply.answers)):
        return Outlook()
    while not _FORECASTING.acquire(timeout=_POLL):
        tell("waiting for another forecast to end")
    try:
        return _outlook(reply, at_hand, tell)
    finally:
        _FORECASTING.release()


def _outlook(reply: Reply, at_hand: PoolAtHand, tell: Tell) -> Outlook:
    def watch(done: float) -> None:
        tell(f"running the pool forward… {done:.0%}")

    paragraphs: list[str] = []
    asides: list[str] = []
    for answer in filter(_has_a_future, reply.answers):
        setup = _setup_for(answer, at_hand, tell)
        name = at_hand.asker.caller if answer.clusters else answer.subject
        result = forecast(setup, name, None, watch)
        remedies = [each.effect for each in room_for(answer, result, setup, watch)]
        with unwrapped():
            paragraphs += ["", *_lines(answer, result), *remedies]
            paragraphs += provenance(result, at_hand.now)
            asides += notes(result.remarks)
    new = [each for each in dict.fromkeys(asides) if each and each not in reply.notes]
    return Outlook(paragraphs=paragraphs[1:], notes=new)


def _has_a_future(answer: Answer) -> bool:
    is_waiting = answer.machines is not None or answer.cause is Cause.NOT_MATERIALIZED
    return is_waiting or bool(answer.clusters)


def _setup_for(answer: Answer, at_hand: PoolAtHand, tell: Tell) -> Setup:
    is_lasting = isinstance(answer.cause, Cause) and answer.cause.has(Trait.LASTING)
    if is_lasting and answer.jobs is None:  # it gets no time, whatever the history holds
        return Setup(at_hand.pool)
    tell("reading the job history")
    return at_hand.for_forecast()


def _lines(answer: Answer, result: Forecast) -> Iterator[str]:
    if answer.clusters:
        return own_lines(answer.clusters, result, in_full=True)
    if answer.jobs is None:
        return job_lines(result)
    return queue_lines(result, is_of_everyone=False, in_full=True)
