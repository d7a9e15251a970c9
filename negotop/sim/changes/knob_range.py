"""One setting that a search turns: its range, and its value today."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from math import floor, inf, log10, sqrt

from negotop.classad.classads import as_number, evaluate
from negotop.engine.cycle import negotiate
from negotop.engine.quotas import GroupTree
from negotop.errors import NegotopError, UsageError
from negotop.model.comparison import NOT_MODELLED
from negotop.moments import parse_duration
from negotop.pool.config import knobs
from negotop.pool.config.settings import without_prefix
from negotop.pool.slot_ads import WORKLIFE
from negotop.pool.state import Pool
from negotop.sim.changes.amounts import amount_of
from negotop.sim.changes.apply import (
    ACCOUNT_FIELDS,
    MACHINES,
    MOVE,
    REQUEST,
    account_of,
    apply_changes,
    kind_of,
    requester,
    split,
    target_of,
)
from negotop.sim.changes.machine_changes import machines_chosen
from negotop.sim.changes.quota_moves import DYNAMIC, STATIC
from negotop.sim.changes.request_changes import usual_request
from negotop.sim.setup import Setup

_FORM = "write one like MATLAB_LIMIT=4..16, factor:alice=100..1000 or machines=+0..+20"
_NUMBER = re.compile(r"[-+]?(\d{1,12}(\.\d+)?|\.\d+)(e\d)?", re.ASCII)
_OF_A_TIME = re.compile(r"(?i)(time|life|interval|delay|timeout|threshold)\s*=")
_STEPS = 6
_WIDE = 20  # a range whose ends are this many times apart is stepped through by ratios
_NONE_IS_NO_BOUND = ("CLAIM_WORKLIFE", "DEFRAG_MAX_")


def is_a_range(change: str) -> bool:
    return re.search(r"=\s*[-+]?[\d.]+\w*\s*\.\.\s*[-+]?[\d.]+\w*\s*(:.*)?$", change) is not None


@dataclass(frozen=True)
class KnobRange:
    name: str  # as --set takes it
    low: float
    high: float
    is_whole: bool
    is_relative: bool  # a number of machines more or fewer
    today: float | None  # infinity is no bound; None is no plain number
    shape: str = ""  # of the machines that are added

    def label(self, value: float | None) -> str:
        if value is None:
            return "no plain number"
        if value == inf:
            return "not set"
        return f"{value:+.12g}" if self.is_relative else f"{value:.12g}"

    def change(self, value: float) -> str:
        return f"{self.name}={self.label(value)}" + (self.shape and f":{self.shape}")

    def distance(self, value: float) -> float:
        """From today's value, for ordering only."""
        if self.today == inf:
            return -value
        return abs(value - (self.low if self.today is None else self.today))

    def grid(self) -> list[float]:
        low, high = self.low, self.high
        if self.is_whole and high - low <= _STEPS + 2:
            return list(range(int(low), int(high) + 1))
        parts = [n / _STEPS for n in range(1, _STEPS)]
        if self._is_wide:
            inner = [low * (high / low) ** part for part in parts]
        else:
            inner = [low + (high - low) * part for part in parts]
        return sorted({low, high, *map(self._rounded, inner)})

    def between(self, one: float, other: float) -> float | None:
        """A round value about half-way, if there is one."""
        middle = self._rounded(sqrt(one * other) if self._is_wide else (one + other) / 2)
        return middle if min(one, other) < middle < max(one, other) else None

    @property
    def _is_wide(self) -> bool:
        return self.low > 0 and self.high / self.low >= _WIDE

    def _rounded(self, value: float) -> float:
        scale = value if self._is_wide else (self.high - self.low) / 2
        digits = 1 - floor(log10(scale))
        return round(value, min(0, digits) if self.is_whole else digits)


def parse_range(text: str, setup: Setup) -> KnobRange:
    name, values = split(text) if "=" in text else (text, "")
    kind = kind_of(name)
    values, _, shape = values.partition(":") if kind == MACHINES else (values, "", "")
    ends = [end.strip() for end in values.split("..")]
    if len(ends) != 2 or kind not in (None, MACHINES, REQUEST, MOVE, *ACCOUNT_FIELDS):
        raise UsageError(f"`{text}` is not a range; {_FORM}")
    if kind == REQUEST:
        ends = [str(amount_of(requester(setup, name)[1], end)) for end in ends]
    low, high = sorted(_number(end, text) for end in ends)
    if low == high:
        raise UsageError(f"`{text}` has only one value; --set tries that")
    is_relative = kind == MACHINES and any(end[0] in "+-" for end in ends)
    is_fraction = name.upper().startswith(DYNAMIC) or any("." in end for end in ends)
    is_whole = low.is_integer() and high.is_integer() and not is_fraction
    knob = KnobRange(name, low, high, is_whole, is_relative, None, shape.strip())
    for end in (low, high):
        _require_an_effect(knob, end, setup)
    return replace(knob, today=0 if is_relative else _today(name, setup))


def _require_an_effect(knob: KnobRange, value: float, setup: Setup) -> None:
    try:
        pool = apply_changes(setup, [knob.change(value)]).pool
        GroupTree(pool.config)
    except NegotopError as error:
        raise UsageError(str(error).replace("--set", "--try", 1)) from None
    if any(NOT_MODELLED in each for each in pool.remarks if each not in setup.pool.remarks):
        raise UsageError(f"{knob.name} is {NOT_MODELLED}, so trying its values would show nothing")


def _number(end: str, text: str) -> float:
    as_a_time = parse_duration(end) if _OF_A_TIME.search(text) else None
    value = float(end) if _NUMBER.fullmatch(end) else as_a_time
    if value is None:
        raise UsageError(f"`{text}` is not a range of numbers; {_FORM}")
    return value


def _today(name: str, setup: Setup) -> float | None:
    kind, whom = kind_of(name), target_of(name)
    if kind == MACHINES:
        return len(machines_chosen(setup.pool, whom))
    if kind == MOVE:
        return 0
    if kind == REQUEST:
        return usual_request(setup, *requester(setup, name))
    if kind:
        value: float | None = getattr(account_of(setup, whom), kind)
        is_unbounded = kind == "ceiling" and (value is None or value < 0)
        return inf if is_unbounded else value or 0
    return _knob_today(without_prefix(name.upper()), setup.pool)


def _knob_today(knob: str, pool: Pool) -> float | None:
    if knob in knobs.SHOWN_BY_A_SLOT:
        texts = [slot.get(knob.lower(), "0") for slot in pool.slots]
    elif knob.lower() == WORKLIFE:
        texts = [slot[WORKLIFE] for slot in pool.slots if WORKLIFE in slot]
    elif knob in knobs.OF_A_SCHEDD:
        texts = [schedd.config.text(knob) for schedd in pool.schedds.values()]
    else:
        texts = []
    [(text, _)] = Counter(texts or [pool.config.text(knob)]).most_common(1)
    if not text:
        return _when_unset(knob, pool)
    value = evaluate(text, {}, {}, 0)
    if isinstance(value, bool):
        raise NegotopError(f"{knob} is true or false, not a number; --set tries the other")
    figure = as_number(value)
    return inf if figure and figure < 0 and knob.startswith(_NONE_IS_NO_BOUND) else figure


def _when_unset(knob: str, pool: Pool) -> float | None:
    if knobs.is_limit(knob):
        return inf
    if not knob.startswith(STATIC):
        return None
    # The group has the other kind of quota, or none.
    cycle, name = negotiate(pool).cycle, knob.removeprefix(DYNAMIC).removeprefix(STATIC)
    quota = next((group.quota or 0 for group in cycle.groups if group.name.upper() == name), 0)
    return None if knob.startswith(DYNAMIC) and quota else round(quota)
