"""Reads a job history as it comes, keeping only the wanted attributes.

It takes a schedd's history file, and the output of condor_history with -long, -json or -jsonl.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress
from operator import itemgetter
from typing import TypeVar

from negotop import limits
from negotop.classad import syntax
from negotop.classad.ads import json_expression
from negotop.classad.classads import Ad
from negotop.errors import NegotopError
from negotop.past.history_ads import OF_ITS_LIFE, OF_ITS_OWNER, PastJobs
from negotop.readable import clip

_BANNER = "***"  # begins the line after each ad of a schedd's own file
_BETWEEN_ADS = re.compile(r"\n(?:(?=\*\*\*)|[ \t]*(?=\n))")
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
_OPENING = itemgetter(slice(12))
_MOST_REMEMBERED = 20_000
_RUN_TOGETHER = "with no blank line or *** line between one ad and the next"
_IDS = ("clusterid", "procid")
_COUNTS_AND_TIMES = OF_ITS_LIFE | OF_ITS_OWNER
Value = TypeVar("Value")


def history_ads(chunks: Iterable[str], source: str, jobs: PastJobs) -> Iterator[Ad]:
    """`jobs` says which attributes are wanted, and may want more as it learns of them."""
    chunks = iter(chunks)
    opening = next((chunk for chunk in chunks if chunk.strip()), "")
    is_json = opening.lstrip()[:1] in ("[", "{")
    read = _from_json if is_json else _from_long_form
    found = 0
    left_out_before = jobs.left_out.total()
    try:
        for ad in filter(_is_a_job, read(chain([opening], chunks), jobs)):
            found += 1
            yield ad
    except _Damage as damage:
        raise NegotopError(f"{source}: in job number {found + 1:,}, {damage}") from None
    has_any = found or jobs.left_out.total() > left_out_before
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


def _learns_from(ad: Ad, jobs: PastJobs) -> bool:
    try:
        return jobs.learn(ad)
    except NegotopError as error:
        raise _Damage(error) from None


def _from_long_form(chunks: Iterable[str], jobs: PastJobs) -> Iterator[Ad]:
    picker = _Picker(jobs.names)
    previous: Ad = {}
    for record in _records(chunks):
        attributes = picker.pick(record)
        ad = dict(attributes)
        while _learns_from(ad, jobs):
            picker = _Picker(jobs.names)
            attributes = picker.pick(record)
            ad = dict(attributes)
        if record.startswith(_BANNER):
            previous = {}
        if not ad:
            continue
        if previous and previous.keys().isdisjoint(ad):  # whole ads all have an id
            raise _Damage("or the one before it, a blank line cuts the ad in two; remove it")
        previous = ad
        if len(ad) < len(attributes) and _has_several_ids(attributes):
            # A schedd that dies as it writes leaves this too, so the rest is still read.
            jobs.left_out[_RUN_TOGETHER] += _jobs_among(attributes)
        else:
            yield ad


def _has_several_ids(attributes: list[tuple[str, str]]) -> bool:
    return len({(name, text) for name, text in attributes if name in _IDS}) > len(_IDS)


def _jobs_among(attributes: list[tuple[str, str]]) -> int:
    return sum(name == "procid" for name, _ in attributes)


class _Picker:
    """Most lines are ruled out by how they open, and most of the rest have been seen before."""

    def __init__(self, names: set[str]) -> None:
        self._names = names
        self._may_be_wanted = _Remembered(self._judge_opening).__getitem__
        self._attribute = _Remembered(self._parse).__getitem__

    def pick(self, record: str) -> list[tuple[str, str]]:
        lines = record.split("\n")
        likely = compress(lines, map(self._may_be_wanted, map(_OPENING, lines)))
        return list(filter(None, map(self._attribute, likely)))

    def _judge_opening(self, opening: str) -> bool:
        stem, equals, _ = opening.lower().partition("=")
        if equals:
            return stem.strip() in self._names
        return any(name.startswith(stem.strip()) for name in self._names)

    def _parse(self, line: str) -> tuple[str, str] | None:
        spelt, _, value = line.partition("=")
        name, text = spelt.strip().lower(), value.strip()
        if name not in self._names or not text:
            return None
        return name, syntax.from_long_form(text) if "\\" in text else text


class _Remembered(dict[str, Value]):
    """A hit runs no Python code, which counts at a hundred lines to a job."""

    def __init__(self, work: Callable[[str], Value]) -> None:
        self._work = work

    def __missing__(self, text: str) -> Value:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        value = self[text] = self._work(text)
        return value


def _records(chunks: Iterable[str]) -> Iterator[str]:
    """Each begins with a line break, or with the banner of the one before."""
    unfinished = "\n"
    for chunk in chunks:
        *records, unfinished = _BETWEEN_ADS.split(unfinished + chunk)
        yield from records
        if len(unfinished) > limits.LINE:
            raise _Damage(f"the ad is longer than {limits.LINE // limits.MB} MB")
    yield unfinished


def _from_json(chunks: Iterable[str], jobs: PastJobs) -> Iterator[Ad]:
    def picked(record: dict[str, object]) -> Ad:
        ad = {}
        for spelt, value in record.items():
            name = spelt.lower()
            # A tool that makes a table of the jobs writes null for what only others have.
            if name in jobs.names and value is not None:
                ad[name] = _expression(name, value)
        return ad

    for record in _objects(chunks):
        if not isinstance(record, dict):
            raise _Damage("an object of attributes is expected")
        ad = picked(record)
        while _learns_from(ad, jobs):
            ad = picked(record)
        yield ad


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
