"""Cuts the text of a config file into statements, as HTCondor does."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from negotop.errors import NegotopError
from negotop.readable import clip

_ASSIGNMENT = re.compile(r"([\w.+-]+)\s*(=|@=|\+[,;|&*]{0,2}=)\s*(.*)", re.ASCII | re.DOTALL)
_SECTION = re.compile(r"\[[^\s=:]*")  # as in an INI file


class Statement(NamedTuple):
    origin: str
    name: str | None  # None if it is no assignment
    value: str  # or else the whole line
    joint: str | None = None  # for += and its kin: what goes between the old value and this


def statements(text: str, source: str) -> Iterator[Statement]:
    lines = _whole_lines(text)
    for number, line in lines:
        origin = f"{source}:{number}"
        found = _ASSIGNMENT.fullmatch(line)
        if not found:
            if not _SECTION.fullmatch(line):
                yield Statement(origin, None, line)
            continue
        name, sign, value = found.groups()
        if sign == "=":
            yield Statement(origin, name, value)
        elif sign == "@=":
            yield Statement(origin, name, _up_to(f"@{value}", lines, f"{origin}: {name}"))
        else:
            yield Statement(origin, name, value, _joint(sign[1:-1]))


def _up_to(end: str, lines: Iterator[tuple[int, str]], where: str) -> str:
    body: list[str] = []
    for _, line in lines:
        if line == end:
            return "\n".join(body)
        body.append(line)
    raise NegotopError(f"{where} has no closing {clip(end, 20)}")


def _joint(separator: str) -> str:
    if len(separator) == 2:
        return f" {separator} "
    return separator or " "


def _whole_lines(text: str) -> Iterator[tuple[int, str]]:
    """With those that end in a backslash joined to the next, and without comments or blanks."""
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    for number, line in lines:
        if line.startswith("#"):
            continue
        pieces = [line]
        while pieces[-1].endswith("\\"):
            pieces[-1] = pieces[-1][:-1]
            _, following = next(lines, (0, ""))
            # Of a comment HTCondor keeps the last character, expecting that to be a backslash.
            pieces.append(following[-1] if following.startswith("#") else following)
        whole = "".join(pieces).strip()
        if whole:
            yield number, whole
