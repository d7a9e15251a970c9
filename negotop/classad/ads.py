"""Reads the ads that HTCondor's tools print with -long or -json."""

import json
import math
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain
from typing import Any

from negotop import limits
from negotop.classad import classads, syntax
from negotop.classad.classads import Ad
from negotop.classad.layouts import Layouts
from negotop.errors import NegotopError
from negotop.readable import clip

_ASSIGNMENT = re.compile(r"\s*([A-Za-z_][\w.]*)\s*=(?![?!=])\s*(.*\S)\s*", re.ASCII)
NAME = re.compile(r"[A-Za-z_][\w.]*", re.ASCII)
# Most values need no check: a plain number, a string with no escapes, or a list of those.
_SIMPLE = r'(?:"[^"\\\0]{0,5000}+"|(?:[1-9][0-9]{0,17}+|0)(?:\.[0-9]{1,30}+)?)'
is_plain = re.compile(rf"{_SIMPLE}|\{{ {_SIMPLE}(?:,{_SIMPLE}){{0,199}}+ \}}").fullmatch
_BANNER = re.compile(r"\s*(?:-- |#|All queues are empty|$)")
_TABLE = re.compile(
    r"Last Priority Update|\s*(?:User )?Name\s{2,}|\s*OWNER\s+BATCH_NAME|\s*Group\s{2,}"
)
_SPACE = re.compile(r"[\s,\[\]]*")
_BREAK = ("", "")


class _BadLine(Exception):
    pass


class _Lines(dict[str, tuple[str, str]]):
    """Each distinct line is split and checked once, and its strings are shared by all the ads that
    have it.
    """

    def __init__(self, spelling: dict[str, str]) -> None:
        self._names: dict[str, str] = {}  # lower-cased, by their spelling
        self._spelling = spelling

    def __missing__(self, line: str) -> tuple[str, str]:
        spelt, _, text = line.partition(" = ")
        name = self._names.get(spelt)
        if name and is_plain(text):
            self[line] = pair = (name, text)
            return pair
        found = _ASSIGNMENT.fullmatch(line)
        if found:
            text = syntax.from_long_form(found[2])
            problem = classads.fault(text)
            if problem:
                raise _BadLine(line, f"{found[1]}: {problem}")
            name = self._names.setdefault(found[1], sys.intern(found[1].lower()))
            self._spelling.setdefault(name, found[1])
            self[line] = pair = (name, text)
            return pair
        if _BANNER.match(line):
            return _BREAK
        if _TABLE.match(line):
            raise _BadLine(
                line,
                "this is a table, which rounds and leaves things out; save the output of -long",
            )
        raise _BadLine(line, f"expected `Name = value`, found `{clip(line.strip(), 40)}`")


class _Values(dict[str, str]):
    """Of one attribute, by the rest of its line. A small table is quicker than one of all lines."""

    def __init__(self, opening: str, lines: _Lines) -> None:
        self._opening = opening
        self._lines = lines

    def __missing__(self, rest: str) -> str:
        self[rest] = value = rest if is_plain(rest) else self._lines[self._opening + rest][1]
        return value


def read_ads(
    chunks: Iterable[str],
    source: str,
    identity: str = "name",
    spelling: dict[str, str] | None = None,
) -> list[Ad]:
    """The ads in a dump. `spelling` is filled with each name as it was written.

    No two ads may be run together, which a repeated `identity` attribute gives away.
    """
    spelling = {} if spelling is None else spelling
    chunks = iter(chunks)
    opening = next(chunks, "")
    if opening.lstrip()[:1] in ("[", "{"):
        return _read_json("".join([opening, *chunks]), source, spelling)
    reader = _LongForm(source, identity, spelling)
    for text, start, end in _whole_ads(chain([opening], chunks), source):
        reader.read(text, start, end)
    return _rejoin(reader.ads, identity)


def _whole_ads(chunks: Iterable[str], source: str) -> Iterator[tuple[str, int, int]]:
    """Stretches of text that each end with an empty line.

    Only the ad that two chunks share is copied.
    """
    pending: list[str] = []
    line = 0  # the length of the unfinished one
    for chunk in chunks:
        end = chunk.rfind("\n\n") + 2
        if end > 1:
            start = chunk.find("\n\n") + 2
            shared = "".join([*pending, chunk[:start]])
            yield shared, 0, len(shared)
            yield chunk, start, end
            pending = [chunk[end:]]
        else:
            pending.append(chunk)
        line = len(chunk) - chunk.rfind("\n") if "\n" in chunk else line + len(chunk)
        if line > limits.LINE:
            raise NegotopError(f"{source}: a line is longer than {limits.LINE // limits.MB} MB")
    last = "".join([*pending, "\n\n"])
    yield last, 0, len(last)


class _LongForm:
    def __init__(self, source: str, identity: str, spelling: dict[str, str]) -> None:
        self.ads: list[Ad] = []
        self._source = source
        self._identity = identity
        self._known = _Lines(spelling)
        # Daemons' ads have a name. A job's is read and copied too often to be kept as a variant.
        self._layouts = Layouts(cache(partial(_Values, lines=self._known)), identity == "name")
        self._line = 1

    def read(self, text: str, start: int, end: int) -> None:
        read_alike = self._layouts.read
        try:
            while start < end:
                found = read_alike(text, start)
                if found:
                    ad, start = found
                    self.ads.append(ad)
                    self._line += len(ad) + 1
                else:
                    start = self._read_block(text, start)
        except _BadLine as bad:
            raise self._error(text[start : text.find("\n\n", start)], *bad.args) from None

    def _read_block(self, text: str, start: int) -> int:
        if text[start] == "\n":
            self._line += 1
            return start + 1
        end = text.find("\n\n", start)
        lines = text[start:end].split("\n")
        ad = dict(map(self._known.__getitem__, lines))
        if len(ad) == len(lines) and "" not in ad:
            self.ads.append(ad)
            self._layouts.learn(lines, ad)
        else:
            self.ads += _split_block(lines, self._known, self._identity)
        self._line += len(lines) + 1
        return end + 2

    def _error(self, block: str, line: str, problem: str) -> NegotopError:
        places = [n for n, each in enumerate(block.split("\n")) if each == line]
        place = places[-1 if "blank" in problem else 0]
        return NegotopError(f"{self._source}:{self._line + place}: {problem}")


def _split_block(lines: list[str], known: _Lines, identity: str) -> Iterator[Ad]:
    """A block with banners, lines of spaces or repeated attributes in it."""
    ad: dict[str, str] = {}
    for line in lines:
        name, text = known[line]
        if name == identity and ad.get(name, text) != text:
            raise _BadLine(line, "a second ad begins without a blank line before it")
        if name:
            ad[name] = text
        elif ad and not line.lstrip().startswith("#"):
            yield ad
            ad = {}
    if ad:
        yield ad


def _rejoin(ads: list[Ad], identity: str) -> list[Ad]:
    """Mend ads that a stray blank line cut in two.

    A piece without the identity goes with the neighbour that it shares no attribute with.
    """
    if all(identity in ad for ad in ads):
        return ads
    whole: list[dict[str, str]] = []
    for ad in ads:
        if (
            whole
            and whole[-1].keys().isdisjoint(ad)
            and (identity not in whole[-1] or _follows(whole[-1], ad))
        ):
            whole[-1].update(ad)
        else:
            whole.append(dict(ad))
    return list(whole)


def _follows(before: dict[str, str], after: Ad) -> bool:
    """The tools print attributes in alphabetical order, so a piece that goes on in that order is
    the same ad.
    """
    return next(reversed(before)).replace("_", "") <= next(iter(after)).replace("_", "")


def _read_json(text: str, source: str, spelling: dict[str, str]) -> list[Ad]:
    decoder = json.JSONDecoder()
    convert = JsonAds(spelling)
    ads = []
    start = _skip(text, 0)
    while start < len(text):
        try:
            record, end = decoder.raw_decode(text, start)
            ads.append(convert(record))
        except json.JSONDecodeError as error:
            raise NegotopError(f"{source}:{error.lineno}: {error.msg}") from None
        except (ValueError, RecursionError) as error:
            problem = "nested too deeply" if isinstance(error, RecursionError) else error
            raise NegotopError(
                f"{source}:{text.count(chr(10), 0, start) + 1}: in this ad, {problem}"
            ) from None
        start = _skip(text, end)
    if text.lstrip().startswith("[") and not text.rstrip().endswith("]"):
        raise NegotopError(
            f"{source}:{text.count(chr(10)) + 1}: the file ends before its list of ads does"
        )
    return ads


def _skip(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position


class JsonAds:
    """Turns decoded JSON objects into ads. Raises ValueError for one that is no ad."""

    def __init__(self, spelling: dict[str, str] | None = None) -> None:
        """`spelling` is filled with each name as it was written."""
        self._spelling = {} if spelling is None else spelling
        self._known: dict[tuple[str, type, Any], tuple[str, str]] = {}

    def __call__(self, record: Any) -> Ad:
        if not isinstance(record, dict):
            raise ValueError("an object of attributes is expected")
        return dict(self._pair(name, value) for name, value in record.items())

    def all(self, records: Iterable[Any], source: str) -> list[Ad]:
        try:
            return list(map(self, records))
        except (ValueError, RecursionError) as error:
            raise NegotopError(f"{source} sent a bad ad: {error}") from None

    def _pair(self, name: str, value: Any) -> tuple[str, str]:
        key = (
            name,
            type(value),
            json_expression(value) if isinstance(value, list | dict) else value,
        )
        if key not in self._known:
            text = json_expression(value)
            problem = classads.fault(text) if NAME.fullmatch(name) else "this is no attribute name"
            if problem:
                raise ValueError(f"{clip(name, 40)}: {problem}")
            self._known[key] = (name.lower(), text)
            self._spelling.setdefault(name.lower(), name)
        return self._known[key]


def json_expression(value: Any) -> str:
    if isinstance(value, str):
        text = value.encode(errors="backslashreplace").decode()  # JSON allows half a character
        is_expression = text.startswith("/Expr(") and text.endswith(")/")
        return text[6:-2] if is_expression else syntax.quote(text)
    if isinstance(value, list):
        return "{ " + ",".join(map(json_expression, value)) + " }"
    if isinstance(value, dict):
        return (
            "[ "
            + "; ".join(f"{name} = {json_expression(member)}" for name, member in value.items())
            + " ]"
        )
    if isinstance(value, float) and not math.isfinite(value):
        return f'real("{value}")'
    return "undefined" if value is None else json.dumps(value)


def write_ads(ads: Iterable[Ad], spelling: dict[str, str]) -> Iterator[str]:
    """The -long form."""
    for ad in ads:
        lines = (
            f"{spelling.get(name, name)} = {syntax.to_long_form(text)}\n"
            for name, text in sorted(ad.items())
        )
        yield "".join(lines) + "\n"
