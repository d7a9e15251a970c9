"""The answer of `negotop why`: as text for a ticket, or as a line of JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from negotop.model.answers import ITEM, Answer
from negotop.model.codes import Basis
from negotop.output.clusters import cluster_record, state_table, time_table
from negotop.output.jsonlines import iso_time
from negotop.output.layout import as_of, notes, paragraph, paragraph_or_item
from negotop.readable import count, listing, short
from negotop.words.forecast import method, outlook, should, times_in_the_outlook

_SCREEN, _FORECAST = 23, 5  # lines
_CHOICES = 8
_IN_BACKTICKS = re.compile("`[^`]*`")
_NO_BREAK = "\N{NO-BREAK SPACE}"
_SOURCES = {
    (Basis.OBSERVED, False): "Observed in the log, up to",
    (Basis.INFERRED, False): "Inferred from the log alone, up to",
    (Basis.SIMULATED, False): "Simulated, up to",
    (Basis.OBSERVED, True): "Observed, with the pool as of",
    (Basis.INFERRED, True): "Inferred from the pool as of",
    (Basis.SIMULATED, True): "Simulated on the pool as of",
}


def fitted_to_a_screen(answers: Sequence[Answer], now: datetime) -> tuple[list[Answer], int]:
    """With how many details that leaves out."""
    fitted, left_out = list(answers), 0
    for n, answer in reversed(list(enumerate(answers))):
        for line, briefly in reversed(answer.shorter.items()):
            if _fits_a_screen(fitted, now):
                return fitted, left_out
            lines = (briefly if each == line else each for each in fitted[n].lines)
            fitted[n] = replace(answer, lines=tuple(filter(None, lines)))
            left_out += 1
    return fitted, left_out


def _fits_a_screen(answers: Sequence[Answer], now: datetime) -> bool:
    """With room for a forecast. That of the caller's clusters is a table, on the next screen."""
    return _height(answers, now) <= (_SCREEN if answers[0].clusters else _SCREEN - _FORECAST)


def are_too_many(answers: Sequence[Answer], now: datetime) -> bool:
    fitted, _ = fitted_to_a_screen(answers, now)
    return len(answers) > 1 and _height(fitted, now) > _SCREEN


def _height(answers: Sequence[Answer], now: datetime) -> int:
    """A blank line parts them."""
    return sum(len(list(answer_lines(each, now))) + 1 for each in answers) - 1


def choice_lines(answers: Sequence[Answer], now: datetime) -> Iterator[str]:
    """For a name with several meanings, whose answers together would be too long."""
    for answer in answers[:_CHOICES]:
        mostly = f" Mostly: {answer.cause.label}." if answer.jobs else ""
        yield from paragraph_or_item(f"{ITEM}{answer.lines[0]}{mostly}")
    yield from paragraph(
        f"That name has {len(answers)} meanings. Ask about one, as in `negotop why "
        f"{answers[0].subject}`, or give -v for all of them in full."
    )
    yield from paragraph(_provenance(answers[0], now))


def answer_lines(answer: Answer, now: datetime, in_full: bool = False) -> Iterator[str]:
    for n, line in enumerate(answer.lines):
        yield from paragraph_or_item(line)
        if n == 0 and answer.clusters:
            yield from ("", *state_table(answer.clusters, in_full), "")
    for remedy in answer.remedies:
        yield from _with_whole_commands(remedy.effect)
    yield from paragraph(_provenance(answer, now))


def _with_whole_commands(text: str) -> Iterator[str]:
    """A command that is broken over two lines cannot be pasted."""
    joined = _IN_BACKTICKS.sub(lambda found: found[0].replace(" ", _NO_BREAK), text)
    return (line.replace(_NO_BREAK, " ") for line in paragraph(joined))


def note_lines(remarks: Sequence[str], shown: Sequence[str], details: int) -> Iterator[str]:
    """`details` of the answer itself have been left out."""
    yield from notes(shown)
    left_out = [count(details, "detail")] if details else []
    if len(remarks) > len(shown):
        left_out.append(f"{count(len(remarks) - len(shown), 'note')} on other matters")
    if left_out:
        yield f"({listing(left_out)} left out; -v shows all.)"


def forecast_lines(answers: Sequence[Answer], in_full: bool) -> Iterator[str]:
    for answer in answers:
        if answer.forecast and answer.clusters:
            yield ""
            yield from time_table(answer.clusters, answer.forecast, in_full)
            yield from paragraph(f"({method(answer.forecast)})")
        elif answer.forecast:
            yield ""
            yield from paragraph(f"Forecast for {short(answer.subject)}:")
            yield from paragraph(_forecast_in_words(answer))
        for remedy in answer.in_time:
            yield from _with_whole_commands(remedy.effect)


def _forecast_in_words(answer: Answer) -> str:
    forecast = answer.forecast
    if not forecast:
        return ""
    if answer.jobs is None:
        sentences = [f"It {should('start', forecast.waits[0].start, forecast)}."]
    else:
        sentences = list(outlook(forecast))
    return " ".join([*sentences, method(forecast, times_in_the_outlook(forecast))])


def _provenance(answer: Answer, now: datetime) -> str:
    return f"({_SOURCES[answer.basis, answer.from_pool]} {as_of(answer.as_of, now)}.)"


def answer_json(answer: Answer, remarks: Sequence[str]) -> str:
    record: dict[str, object] = {
        "subject": answer.subject,
        "cause": answer.cause,
        "text": "\n".join(filter(None, [*answer.lines, _forecast_in_words(answer)])),
        "basis": answer.basis,
        "machines": answer.machines,
        "jobs": answer.jobs,
        "remedies": [
            {"change": each.change, "effect": each.effect, "needs_admin": not each.edits}
            for each in (*answer.remedies, *answer.in_time)
        ],
        "as_of": iso_time(answer.as_of),
        "remarks": remarks,
    }
    if answer.clusters is not None:
        record["clusters"] = [cluster_record(each, answer.forecast) for each in answer.clusters]
    return json.dumps(record, separators=(",", ":"))
