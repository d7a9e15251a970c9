"""Picks the wanted attributes out of the text of one ad after another."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import compress
from operator import itemgetter
from typing import TypeVar

from negotop.classad import syntax

BANNER = "***"  # begins the line after each ad of a schedd's own file
_BETWEEN_ADS = re.compile(r"\n(?:(?=\*\*\*)|[ \t]*(?=\n))")
_OPENING = itemgetter(slice(12))
_NAMES = re.compile(r"\n([A-Za-z_]\w*) = ", re.ASCII)
_IDS = ("clusterid", "procid")
_MOST_REMEMBERED = 20_000
_PAYS_FOR_A_PATTERN = 200  # ads that are read line by line, in the time that one takes to compile
_SAMPLED = 10  # of the ads that are read line by line, one in this many is counted
_MOST_PATTERNS = 8  # for ads of one length
Value = TypeVar("Value")


class RunTogether(Exception):
    """The text is that of several ads."""

    def __init__(self, jobs: int, end: int) -> None:
        self.jobs, self.end = jobs, end


class Picker:
    """A history has few layouts, or orders of attributes. A pattern reads each common one."""

    def __init__(self, names: set[str]) -> None:
        self._names = names
        self._layouts: dict[int, list[re.Pattern[str]]] = {}  # by the number of lines
        self._sightings: Counter[int] = Counter()  # by the hash of the layout
        self._latest: re.Pattern[str] | None = None
        self._read_by_line = 0
        self._may_be_wanted = _Remembered(self._judge_opening).__getitem__
        self._attribute = _Remembered(self._parse).__getitem__

    def pick(self, text: str, start: int) -> tuple[dict[str, str], int] | None:
        """The ad that begins there and where the next does, unless the text ends within it.

        An ad begins with a line break, or with the banner of the one before.
        """
        found = self._latest and self._latest.match(text, start)
        if not found:
            between = _BETWEEN_ADS.search(text, start)
            if not between:
                return None
            if text.startswith(BANNER, start):
                start = text.find("\n", start)
            alike = self._layouts.get(text.count("\n", start, between.start()), ())
            found = next(filter(None, (layout.match(text, start) for layout in alike)), None)
            if not found:
                return self._by_line(text[start : between.start()], between.end()), between.end()
            self._latest = found.re
        ad, end = found.groupdict(), found.end()
        if text.find("\\", start, end) >= 0:
            ad = {name: _unescaped(value) for name, value in ad.items()}
        return ad, end

    def _by_line(self, record: str, end: int) -> dict[str, str]:
        """Most lines are ruled out by how they open, and most of the rest have been seen before."""
        lines = record.split("\n")
        likely = compress(lines, map(self._may_be_wanted, map(_OPENING, lines)))
        attributes = list(filter(None, map(self._attribute, likely)))
        ad = dict(attributes)
        if len(ad) < len(attributes):
            if len({(name, text) for name, text in attributes if name in _IDS}) > len(_IDS):
                raise RunTogether(sum(name == "procid" for name, _ in attributes), end)
            return ad
        self._read_by_line += 1
        if ad and self._read_by_line % _SAMPLED == 0:
            self._count_its_layout(record, len(lines) - 1)
        return ad

    def _count_its_layout(self, record: str, lines: int) -> None:
        spelt = tuple(_NAMES.findall(record))
        self._sightings[hash(spelt)] += _SAMPLED
        layouts = self._layouts.setdefault(lines, [])
        has_paid = self._sightings[hash(spelt)] == _PAYS_FOR_A_PATTERN
        if has_paid and len(spelt) == lines and len(layouts) < _MOST_PATTERNS:
            its_lines = "".join(map(self._line_pattern, spelt))
            layouts.append(re.compile(rf"(?:\*\*\*.*+)?{its_lines}{_BETWEEN_ADS.pattern}"))

    def _line_pattern(self, spelt: str) -> str:
        name = spelt.lower()
        value = rf"(?P<{name}>\S.*+)(?<=\S)" if name in self._names else ".*+"
        return f"\n{spelt} = {value}"

    def _judge_opening(self, opening: str) -> bool:
        stem, equals, _ = opening.lower().partition("=")
        if equals:
            return stem.strip() in self._names
        return any(name.startswith(stem.strip()) for name in self._names)

    def _parse(self, line: str) -> tuple[str, str] | None:
        spelt, _, value = line.partition("=")
        name, text = spelt.strip().lower(), value.strip()
        return (name, _unescaped(text)) if name in self._names and text else None


def _unescaped(text: str) -> str:
    return syntax.from_long_form(text) if "\\" in text else text


class _Remembered(dict[str, Value]):
    """A hit runs no Python code, which counts at a hundred lines to a job."""

    def __init__(self, work: Callable[[str], Value]) -> None:
        self._work = work

    def __missing__(self, text: str) -> Value:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        value = self[text] = self._work(text)
        return value
