"""How much of one log file's beginning another file holds already."""

import re
from typing import NamedTuple

from negotop.inputs.files import read_pieces
from negotop.inputs.streams.log_file import EDGE, LogFile
from negotop.log.dates import first_stamp
from negotop.log.header import Calendar
from negotop.log.wrappers import without_colour

_QUOTED_OR_NUMBERED = re.compile(r"[\s>|]*(?:\S*Log\S*?[:-])?(?:\d+[:-](?=\d\d/))?")


class Overlap(NamedTuple):
    characters: int
    is_all: bool = False  # the later file adds nothing


def overlap_of(earlier: LogFile, later: LogFile) -> Overlap | None:
    exact = _long_overlap(earlier, later) or _short_overlap(earlier, later)
    if exact:
        length = sum(map(len, read_pieces(later.path)))
        return Overlap(exact, is_all=exact == length)
    return _overlap_by_lines(earlier, later)


def _long_overlap(earlier: LogFile, later: LogFile) -> int | None:
    """Where the earlier file's last pages end in the later one."""
    if len(earlier.ending) < EDGE:
        return None
    passed = 0
    window = ""
    for piece in read_pieces(later.path):
        window += piece
        place = window.find(earlier.ending)
        if place >= 0:
            return passed + place + EDGE
        passed += max(0, len(window) - EDGE)
        window = window[-EDGE:]
    return None


def _short_overlap(earlier: LogFile, later: LogFile) -> int | None:
    """The longest end of the earlier file that the later one begins with, if that holds a stamp."""
    first_line, newline, _ = later.opening.partition("\n")
    place = earlier.ending.find(first_line + newline)
    while place >= 0:
        shared = earlier.ending[place:]
        if later.opening.startswith(shared) and first_stamp(shared):
            return len(shared)
        place = earlier.ending.find(first_line + newline, place + 1)
    return None


def _overlap_by_lines(earlier: LogFile, later: LogFile) -> Overlap | None:
    """For an excerpt, whose lines need only come in the same order, as grep leaves them."""
    wanted_lines = later.lines()
    wanted = next(wanted_lines, None)
    sought = _bare(wanted or "")
    characters = 0
    for line in earlier.lines():
        if wanted is None:
            break
        if sought in (without_colour(line) if "\x1b" in line else line):
            characters += len(wanted)
            wanted = next(wanted_lines, None)
            sought = _bare(wanted or "")
    if wanted is None:
        return Overlap(characters, is_all=True)
    resumes = Calendar(later.written, later.day_first).read(first_stamp(wanted) or "?")
    if resumes and later.start and earlier.end and later.start < earlier.end <= resumes:
        return Overlap(characters)
    return None


def _bare(line: str) -> str:
    """Without what mail and grep add."""
    return _QUOTED_OR_NUMBERED.sub("", without_colour(line), count=1).strip()
