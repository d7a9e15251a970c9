"""What a scenario file may hold. Every mistake is reported by its key."""

import tomllib
from math import inf
from typing import Annotated, Any, get_args, get_origin

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import fields

from negotop.errors import NegotopError, suggest

FORMAT = 1
_MOST = 10**15 - 1

Text = Annotated[str, Meta(description="text in quotes")]
Flag = Annotated[bool, Meta(description="true or false")]
Whole = Annotated[int, Meta(ge=0, le=_MOST, description="a whole number, 0 or more")]
Positive = Annotated[int, Meta(ge=1, le=_MOST, description="a whole number, 1 or more")]
Amount = Annotated[float, Meta(ge=0, le=_MOST, description="a number, 0 or more")]
Multiple = Annotated[float, Meta(ge=1, le=_MOST, description="a number, 1 or more")]
Ceiling = Annotated[float, Meta(ge=-1, le=_MOST, description="a number, -1 or more")]
TIME = 'seconds, or a time such as "90s", "15m" or "2h"'
Time = Annotated[str | float, Meta(description=TIME)]
Times = Annotated[
    str | float | tuple[str | float, str | float],
    Meta(description='one time or two, such as ["10m", "30m"]'),
]
Release = Annotated[str | int | float, Meta(description='a version such as "25.10"')]
Values = Annotated[dict[str, Any], Meta(description="a table")]


class Machines(Struct, kw_only=True):
    name: Text = "node"
    count: Whole = 1
    cpus: Positive = 8
    memory: Positive | None = None
    gpus: Whole = 0
    partitionable: Flag = True
    breaks: Time | None = None
    attributes: Values = {}


class Submitter(Struct, kw_only=True):
    name: Text
    factor: Multiple | None = None
    priority: Amount | None = None
    floor: Amount = 0.0
    ceiling: Ceiling = -1.0


class Jobs(Struct, kw_only=True):
    submitter: Text
    count: Positive = 1
    at: Time = 0
    every: Time | None = None
    until: Time | None = None
    max_idle: Multiple = inf
    runtime: Times = 600
    cpus: Positive = 1
    memory: Positive | None = None
    gpus: Whole = 0
    nodes: Positive | None = None
    requirements: Any = None
    attributes: Values = {}


class LaterChange(Struct, kw_only=True):
    at: Time
    config: Values


class ScenarioFile(Struct, kw_only=True):
    format: Whole = FORMAT
    version: Release | None = None
    about: Text = ""
    seed: Whole = 0
    config: Values = {}
    machines: list[Machines] = []
    submitters: list[Submitter] = []
    workloads: list[Jobs] = []
    changes: list[LaterChange] = []


def read_scenario_file(text: str, source: str) -> ScenarioFile:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise NegotopError(f"{source} is not TOML: {error}") from None
    for key, version in document.items():
        if key.lower() == "format" and isinstance(version, int | float) and version > FORMAT:
            raise NegotopError(
                f"{source} is in scenario format {version}; upgrade negotop to read it"
            )
    scenario: ScenarioFile = _table(document, ScenarioFile, f"{source}: ")
    return scenario


def require_distinct(table: dict[str, Any], where: str) -> None:
    """Keys ignore case."""
    seen = set()
    for key in table:
        if key.lower() in seen:
            raise NegotopError(f"{where}{key}: given twice")
        seen.add(key.lower())


def _table(table: Any, kind: type[Struct], where: str) -> Any:
    if not isinstance(table, dict):
        raise NegotopError(f"{where.rstrip('.')}: a table is expected")
    require_distinct(table, where)
    known = {field.name: field for field in fields(kind)}
    values = {}
    for key, value in table.items():
        field = known.get(key.lower())
        if not field:
            hint = suggest(key, known) or f"; the keys are {', '.join(known)}"
            raise NegotopError(f"{where}{key}: unknown key{hint}")
        values[field.name] = _value(value, field.type, f"{where}{field.name}")
    for field in known.values():
        if field.required and field.name not in values:
            raise NegotopError(f"{where}{field.name}: is required")
    return kind(**values)


def _value(value: Any, kind: Any, where: str) -> Any:
    if get_origin(kind) is list:
        [member] = get_args(kind)
        tables = value if isinstance(value, list) else [value]
        return [_table(each, member, f"{where}[{n}].") for n, each in enumerate(tables, 1)]
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError:
        raise NegotopError(f"{where}: must be {_description(kind)}") from None


def _description(kind: Any) -> str:
    annotated = kind if get_origin(kind) is Annotated else get_args(kind)[0]
    return str(annotated.__metadata__[0].description)
