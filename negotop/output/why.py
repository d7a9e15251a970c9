"""The answer of `negotop why`, short enough for a ticket."""

from collections.abc import Iterable, Iterator

from negotop.model.codes import Origin
from negotop.model.concluded import Standing
from negotop.model.summaries import Answer, Trail
from negotop.output.layout import paragraph
from negotop.output.report import period_of
from negotop.words import count, matches, number, stamp, waiting

_LINES = 4  # after the first


def answer_lines(answers: Iterable[Answer]) -> Iterator[str]:
    for answer in answers:
        if answer.text:
            yield from paragraph(answer.text)
        elif answer.trail:
            yield from paragraph(_heading(answer.trail))
        if answer.trail:
            yield from _story(answer.trail)


def _heading(trail: Trail) -> str:
    standing = trail.standing
    text = f"{standing.name} at {stamp(trail.start)}: {standing.cause.label}"
    if trail.origin is Origin.ENGINE:
        text = f"SIMULATED: {text}"
    if standing.waiting:
        text += f", {waiting(standing.waiting, standing.waiting_exact)} waiting"
    if standing.matched is not None:
        text += f"; {matches(trail.matched)} in {count(trail.cycles, 'cycle')}"
    return f"{text}."


def _story(trail: Trail) -> Iterator[str]:
    room = _LINES
    for span in trail.spans:
        text = span.finding.text
        if span.last != trail.start:
            text = f"{period_of(span).capitalize()}: {text}"
        lines = list(paragraph(text))
        if span in trail.essential or len(lines) <= room:
            yield from lines
            room -= len(lines)
    if trail.origin is Origin.COLLECTOR:
        yield from paragraph(_figures(trail.standing))


def _figures(standing: Standing) -> str:
    return (
        f"Priority {number(standing.priority)}, using {number(standing.usage)} of a share of "
        f"{number(standing.entitled)}. What the negotiator made of each request is only in its log."
    )
