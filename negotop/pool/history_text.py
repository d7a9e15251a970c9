"""Reads a job history as it comes, keeping only the wanted attributes.

It takes a schedd's history file, and the output of condor_history with -long, -json or -jsonl.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from negotop import limits
from negotop.errors import NegotopError
from negotop.pool import syntax
from negotop.pool.ads import json_expression
from negotop.pool.classads import Ad
from negotop.pool.past_jobs import PastJobs

_BETWEEN_ADS = re.compile(r"\n(?:\*\*\*[^\n]*|[ \t]*)(?=\n)")
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")


def history_ads(chunks: Iterable[str], source: str, jobs: PastJobs) -> Iterator[Ad]:
    """`jobs` says which attributes are wanted, and may want more as it learns of them."""
    chunks = iter(chunks)
    opening = next((chunk for chunk in chunks if chunk.strip()), "")
    is_json = opening.lstrip()[:1] in ("[", "{")
    read = _from_json if is_json else _from_long_form
    found = 0
    try:
        for ad in read(chain([opening], chunks), jobs):
            found += 1
            yield ad
    except _Damage as damage:
        raise NegotopError(f"{source}: in job number {found + 1:,}, {damage}") from None
    if not found and opening.strip("[] \t\n"):
        raise NegotopError(
            f"{source} holds no job ads; give a schedd's history file, or the output of "
            "`condor_history -long`"
        )


class _Damage(Exception):
    pass


def _learns_from(ad: Ad, jobs: PastJobs) -> bool:
    try:
        return jobs.learn(ad)
    except NegotopError as error:
        raise _Damage(error) from None


def _from_long_form(chunks: Iterable[str], jobs: PastJobs) -> Iterator[Ad]:
    wanted = _pattern(jobs.names)
    for record in _records(chunks):
        ad = _picked(wanted, record)
        while _learns_from(ad, jobs):
            wanted = _pattern(jobs.names)
            ad = _picked(wanted, record)
        if "clusterid" in ad or "qdate" in ad:
            yield ad


def _picked(wanted: re.Pattern[str], record: str) -> Ad:
    return {
        name.lower(): syntax.from_long_form(text) if "\\" in text else text
        for name, text in wanted.findall(record)
    }


def _records(chunks: Iterable[str]) -> Iterator[str]:
    """Each begins with a line break."""
    unfinished = "\n"
    for chunk in chunks:
        *records, unfinished = _BETWEEN_ADS.split(unfinished + chunk)
        yield from records
        if len(unfinished) > limits.LINE:
            raise _Damage(f"the ad is longer than {limits.LINE // limits.MB} MB")
    yield unfinished


def _pattern(names: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t]*+({_tree(sorted(names))})[ \t]*=[ \t]*(.*\S)")


def _tree(names: list[str]) -> str:
    """Names that begin alike are tried together, which halves the time of a plain list."""
    branches = []
    for letter, alike in groupby(names, key=lambda name: name[:1]):
        either_case = f"[{re.escape(letter + letter.upper())}]" if letter else ""
        rests = [name[1:] for name in alike]
        branches.append(either_case + _tree(rests) if letter else "")
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"


def _from_json(chunks: Iterable[str], jobs: PastJobs) -> Iterator[Ad]:
    def picked(record: dict[str, object]) -> Ad:
        names = (name for name in record if name.lower() in jobs.names)
        return {name.lower(): json_expression(record[name]) for name in names}

    for record in _objects(chunks):
        if not isinstance(record, dict):
            raise _Damage("an object of attributes is expected")
        ad = picked(record)
        while _learns_from(ad, jobs):
            ad = picked(record)
        if "clusterid" in ad or "qdate" in ad:
            yield ad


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
