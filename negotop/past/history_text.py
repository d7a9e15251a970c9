"""Reads a job history as it comes, keeping only the wanted attributes.

It takes a schedd's history or epoch history, and condor_history's -long, -json or -jsonl.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from negotop import limits
from negotop.classad.ads import json_expression
from negotop.classad.classads import Ad
from negotop.errors import NegotopError
from negotop.model.runs import PastJob
from negotop.past.history_ads import OF_ITS_LIFE, OF_ITS_OWNER, BadExpression, NamesUnread, PastJobs
from negotop.past.picking import BANNER, Picker, RunTogether
from negotop.readable import clip

_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
_RUN_TOGETHER = "with no blank line or *** line between one ad and the next"
_CUT_IN_TWO = "or the one before it, a blank line cuts the ad in two; remove it"
_COUNTS_AND_TIMES = OF_ITS_LIFE | OF_ITS_OWNER


def history_jobs(chunks: Iterable[str], source: str, reader: PastJobs) -> Iterator[PastJob]:
    """`reader` says which attributes are wanted, and may want more as it learns of them."""
    chunks = iter(chunks)
    opening = next((chunk for chunk in chunks if chunk.strip()), "")
    is_json = opening.lstrip()[:1] in ("[", "{")
    read = _from_json if is_json else _from_long_form
    found = 0
    left_out_before = reader.left_out.total()
    try:
        for job in read(chain([opening], chunks), reader):
            found += 1
            if job:
                yield job
    except (_Damage, BadExpression) as damage:
        raise NegotopError(f"{source}: in job number {found + 1:,}, {damage}") from None
    has_any = found or reader.left_out.total() > left_out_before
    if not has_any and opening.strip("[] \t\n"):
        first_line = opening.strip().partition("\n")[0]
        raise NegotopError(
            f'{source} holds no job ads, and begins "{clip(first_line, 40)}"; give a '
            "schedd's history file, or the output of `condor_history -long`"
        )


class _Damage(Exception):
    pass


def _is_a_job(ad: Ad) -> bool:
    return "clusterid" in ad or "qdate" in ad


def _from_long_form(chunks: Iterable[str], reader: PastJobs) -> Iterator[PastJob | None]:
    """None stands for a job that is left out."""
    picker = Picker(reader.names)
    previous: Ad = {}
    text, start = "\n", 0
    for chunk in chain(chunks, ["\n\n"]):
        text, start = text[start:] + chunk, 0
        while True:
            try:
                found = picker.pick(text, start)
                if not found:
                    break
                ad, end = found
                # Whole ads all have an id.
                is_a_piece = ad and previous and previous.keys().isdisjoint(ad)
                if is_a_piece and not text.startswith(BANNER, start):
                    raise _Damage(_CUT_IN_TWO)
                if _is_a_job(ad):
                    yield reader.job(ad)
                previous = ad or ({} if text.startswith(BANNER, start) else previous)
                start = end
            except NamesUnread:
                picker = Picker(reader.names)
            except RunTogether as ads:  # as a schedd that dies while it writes leaves them
                reader.left_out[_RUN_TOGETHER] += ads.jobs
                start = ads.end
        if len(text) - start > limits.LINE:
            raise _Damage(f"the ad is longer than {limits.LINE // limits.MB} MB")


def _from_json(chunks: Iterable[str], reader: PastJobs) -> Iterator[PastJob | None]:
    for record in _objects(chunks):
        if not isinstance(record, dict):
            raise _Damage("an object of attributes is expected")
        while _is_a_job(ad := _picked(record, reader.names)):
            with suppress(NamesUnread):
                yield reader.job(ad)
                break


def _picked(record: dict[str, object], names: set[str]) -> Ad:
    ad = {}
    for spelt, value in record.items():
        name = spelt.lower()
        # A tool that makes a table of the jobs writes null for what only others have.
        if name in names and value is not None:
            ad[name] = _expression(name, value)
    return ad


def _expression(name: str, value: object) -> str:
    """To JSON, 4 and 4.0 are the same."""
    if isinstance(value, float) and value.is_integer() and name in _COUNTS_AND_TIMES:
        return str(int(value))
    return json_expression(value)


def _objects(chunks: Iterable[str]) -> Iterator[object]:
    decoder, text = json.JSONDecoder(strict=False), ""
    for chunk in chunks:
        text, start = text + chunk, 0
        try:
            while True:
                start = _skip(text, start)
                record, start = decoder.raw_decode(text, start)
                yield record
        except (ValueError, RecursionError):  # the rest of it may be in the next chunk
            text = text[start:]
        if len(text) > limits.LINE:
            break
    if text:
        raise _Damage("the JSON is damaged or cut short")


def _skip(text: str, position: int) -> int:
    found = _BETWEEN_OBJECTS.match(text, position)
    return found.end() if found else position
