"""The answer of `negotop why`: as text for a ticket, or as a line of JSON."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime

from negotop.model.answers import Answer
from negotop.model.codes import Basis
from negotop.output.jsonlines import iso_time
from negotop.output.layout import as_of, notes, paragraph, paragraph_or_item
from negotop.readable import count, short
from negotop.words.forecast import method, outlook, should

_SOURCES = {
    (Basis.OBSERVED, False): "Observed in the log, up to",
    (Basis.INFERRED, False): "Inferred from the log alone, up to",
    (Basis.SIMULATED, False): "Simulated, up to",
    (Basis.OBSERVED, True): "Observed, with the pool as of",
    (Basis.INFERRED, True): "Inferred from the pool as of",
    (Basis.SIMULATED, True): "Simulated on the pool as of",
}


def answer_lines(answer: Answer, now: datetime) -> Iterator[str]:
    for line in answer.lines:
        yield from paragraph_or_item(line)
    for remedy in answer.remedies:
        yield from paragraph(remedy.effect)
    yield from paragraph(_provenance(answer, now))


def note_lines(remarks: Sequence[str], shown: Sequence[str]) -> Iterator[str]:
    yield from notes(shown)
    left_out = len(remarks) - len(shown)
    if left_out:
        yield f"({count(left_out, 'note')} on other matters left out; -v shows all.)"


def forecast_lines(answers: Sequence[Answer]) -> Iterator[str]:
    for answer in answers:
        if answer.forecast:
            yield ""
            yield from paragraph(f"Forecast for {short(answer.subject)}:")
            yield from paragraph(_forecast_in_words(answer))
        for remedy in answer.in_time:
            yield from paragraph(remedy.effect)


def _forecast_in_words(answer: Answer) -> str:
    forecast = answer.forecast
    if not forecast:
        return ""
    if answer.jobs is None:
        sentences = [f"It {should('start', forecast.waits[0].start, forecast)}."]
    else:
        sentences = list(outlook(forecast))
    return " ".join([*sentences, method(forecast)])


def _provenance(answer: Answer, now: datetime) -> str:
    return f"({_SOURCES[answer.basis, answer.from_pool]} {as_of(answer.as_of, now)}.)"


def answer_json(answer: Answer, remarks: Sequence[str]) -> str:
    record = {
        "subject": answer.subject,
        "cause": answer.cause,
        "text": "\n".join(filter(None, [*answer.lines, _forecast_in_words(answer)])),
        "basis": answer.basis,
        "machines": answer.machines,
        "jobs": answer.jobs,
        "remedies": [
            {"change": each.change, "effect": each.effect}
            for each in (*answer.remedies, *answer.in_time)
        ],
        "as_of": iso_time(answer.as_of),
        "remarks": remarks,
    }
    return json.dumps(record, separators=(",", ":"))
