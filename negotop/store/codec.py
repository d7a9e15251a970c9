"""Cycles as compressed JSON and back. A record is a list of its fields, in the order that model.py gives them.

A recording may come from a stranger, so everything is checked against the model's types as it is read.
"""

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from datetime import datetime
from functools import cache, partial
from itertools import chain, islice
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from negotop import limits
from negotop.model import OUTCOMES, Cycle

_STORED = [field.name for field in fields(Cycle) if field.name != "text"]
_Column = Sequence[Any]


def pack(text: str) -> bytes:
    return zlib.compress(text.encode(errors="backslashreplace"), 1)


def unpack(blob: bytes) -> str:
    inflater = zlib.decompressobj()
    data = inflater.decompress(blob, 2 * limits.CYCLE_TEXT)
    if not inflater.eof:
        raise ValueError("cut short, or too large")
    return data.decode()


def encode(cycle: Cycle) -> bytes:
    values = {name: getattr(cycle, name) for name in _STORED}
    values["start"] = cycle.start and cycle.start.isoformat()
    return pack(json.dumps(values, separators=(",", ":"), check_circular=False))


def decode(blob: bytes, text: str = "") -> Cycle:
    """Raises ValueError, TypeError or zlib.error if the data is not a cycle."""
    values = json.loads(unpack(blob), parse_constant=_refuse)
    hints = _hints(Cycle)
    cycle = Cycle(**{name: _converter(hints[name])([values[name]])[0] for name in _STORED if name in values}, text=text)
    turns = {match.turn for match in cycle.matches} | {rejection.turn for rejection in cycle.rejections}
    causes = {reason.cause for standing in cycle.standings for reason in standing.reasons}
    causes.update(standing.causes[0] if standing.causes else "" for standing in cycle.standings)
    if not turns <= set(range(len(cycle.turns))) or not causes <= OUTCOMES.keys():
        raise ValueError("its parts do not agree")
    return cycle


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a number")


@cache
def _hints(record: type) -> dict[str, Any]:
    return get_type_hints(record)


@cache
def _converter(hint: Any) -> Callable[[_Column], _Column]:
    """Checks and converts a whole column of values at once, which is far quicker than one by one."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is datetime:
        return lambda column: list(map(datetime.fromisoformat, column))
    if origin is Mapping:
        return lambda column: [
            dict(zip(value, _scalars({str}, list(dict(value).values())), strict=True)) for value in column
        ]
    if origin is Literal:
        return partial(_choices, set(arguments))
    if origin is tuple and arguments[-1] is ...:
        return partial(_sequences, _converter(arguments[0]))
    if origin is tuple:
        return partial(_records, tuple, list(map(_converter, arguments)))
    if hasattr(hint, "_fields"):
        return partial(_records, hint, list(map(_converter, _hints(hint).values())))
    options = set(arguments) if origin in (Union, UnionType) else {hint}
    if options <= {str, int, float, bool, NoneType}:
        return partial(_scalars, options | ({int} if float in options else set()))
    return partial(_optional, _converter(arguments[0]))


def _scalars(allowed: set[type], column: _Column) -> _Column:
    if not set(map(type, column)) <= allowed:
        raise ValueError("a value has the wrong type")
    return column


def _choices(allowed: set[Any], column: _Column) -> _Column:
    if not set(column) <= allowed:
        raise ValueError("a value is not one of those allowed")
    return column


def _optional(convert: Callable[[_Column], _Column], column: _Column) -> _Column:
    present = iter(convert([value for value in column if value is not None]))
    return [None if value is None else next(present) for value in column]


def _sequences(convert: Callable[[_Column], _Column], column: _Column) -> _Column:
    members = iter(convert(list(chain.from_iterable(_scalars({list}, column)))))
    return [tuple(islice(members, len(value))) if value else () for value in column]


def _records(record: type[tuple[Any, ...]], converters: list[Callable[[_Column], _Column]], rows: _Column) -> _Column:
    if not rows:
        return rows
    columns = [convert(column) for convert, column in zip(converters, zip(*rows, strict=True), strict=True)]
    return list(map(partial(tuple.__new__, record), zip(*columns, strict=True)))
