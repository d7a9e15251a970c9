"""Typed access to a table of a scenario file, with every mistake reported by its key."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from negotop.errors import NegotopError, suggest
from negotop.pool import classads, syntax
from negotop.words import UNITS

_UNITS = UNITS | {"": 1}
_LONGEST = 10 * 365 * 86400


def parse_duration(text: str) -> float | None:
    """Seconds, from "90", "90s", "15m", "2h" or "1d"."""
    found = re.fullmatch(r"\s*(\d{1,12}(?:\.\d+)?)\s*([a-z]*)\s*", text.lower(), re.ASCII)
    seconds = float(found[1]) * _UNITS[found[2]] if found and found[2] in _UNITS else None
    return seconds if seconds is not None and seconds <= _LONGEST else None


class Table:
    """Keys ignore case. With `keys`, any other key is an error."""

    def __init__(self, values: Any, path: str, keys: Sequence[str] | None = None) -> None:
        self.path = path
        if not isinstance(values, dict):
            raise NegotopError(f"{path.rstrip('.')}: a table is expected")
        self.spelling = {key.lower(): key for key in values}
        self._values = {key.lower(): value for key, value in values.items()}
        for key in values:
            if keys is not None and key.lower() not in keys:
                raise self.error(key, "unknown key" + (suggest(key, keys) or f"; the keys are {', '.join(keys)}"))
            if self.spelling[key.lower()] != key:
                raise self.error(key, "given twice")

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def error(self, key: str, problem: str) -> NegotopError:
        return NegotopError(f"{self.path}{key}: {problem}")

    def table(self, key: str) -> "Table":
        return Table(self._values.get(key, {}), f"{self.path}{key}.")

    def tables(self, key: str, keys: Sequence[str]) -> Iterator["Table"]:
        values = self._values.get(key, [])
        for number, value in enumerate(values if isinstance(values, list) else [values], 1):
            yield Table(value, f"{self.path}{key}[{number}].", keys)

    def text(self, key: str, default: str | None = None) -> str:
        value = self._values.get(key, default)
        if not isinstance(value, str):
            raise self.error(key, "is required" if value is None else "must be text in quotes")
        return value

    def flag(self, key: str, default: bool) -> bool:
        value = self._values.get(key, default)
        if not isinstance(value, bool):
            raise self.error(key, "must be true or false")
        return value

    def number(self, key: str, default: float, least: float = 0) -> float:
        value = self._values.get(key, default)
        if key in self and (type(value) not in (int, float) or not least <= value < 1e15):
            raise self.error(key, f"must be a number, {least:g} or more")
        return float(value)

    def whole(self, key: str, default: int, least: int = 0) -> int:
        value = self.number(key, default, least)
        if value != int(value):
            raise self.error(key, "must be a whole number")
        return int(value)

    def duration(self, key: str, default: float) -> float:
        return self._seconds(key, self._values[key]) if key in self else default

    def duration_range(self, key: str, default: float) -> tuple[float, float]:
        value = self._values.get(key, default)
        if not isinstance(value, list):
            value = [value, value]
        if len(value) != 2:
            raise self.error(key, 'must be one time or two, such as ["10m", "30m"]')
        return self._seconds(key, value[0]), self._seconds(key, value[1])

    def _seconds(self, key: str, value: Any) -> float:
        seconds = parse_duration(str(value))
        if seconds is None:
            raise self.error(key, 'must be seconds, or a time such as "90s", "15m" or "2h"')
        return seconds

    def value(self, key: str) -> str:
        """A knob's or an attribute's value, as it would be written in HTCondor."""
        value = self._values[key]
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return ", ".join(value)
        if not isinstance(value, str | int | float):
            hint = "; put a name that has dots in quotes" if isinstance(value, dict) else ""
            raise self.error(self.spelling[key], f"must be text, a number, true or false{hint}")
        return str(value).lower() if isinstance(value, bool) else str(value)

    def expression(self, key: str) -> str:
        text = syntax.from_long_form(self.value(key).replace("\n", " "))
        if not re.fullmatch(r"[a-z_]\w*", key, re.ASCII):
            raise self.error(self.spelling[key], "this is no attribute name")
        if problem := classads.fault(text):
            raise self.error(self.spelling[key], problem)
        return text

    def expressions(self) -> dict[str, str]:
        return {key: self.expression(key) for key in self._values}
