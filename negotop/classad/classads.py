"""The one door to HTCondor's own ClassAd library, which judges every expression."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from negotop import limits
from negotop.classad import syntax
from negotop.classad.conjuncts import conjuncts
from negotop.errors import NegotopError

Ad = Mapping[str, str]  # lower-cased attribute name to expression text
# None is undefined, an error, or anything that is not a scalar.
Value = bool | int | float | str | None
Attributes = tuple[tuple[str, str], ...]

_PLAIN_REAL = re.compile(r"-?[0-9]{1,18}\.[0-9]{1,18}")
PLAIN_STRING = re.compile(r'"[ !#-\[\]-~]*"')  # printable ASCII, with nothing to escape
_SCALARS = (bool, int, float, str)
_ANSWERS_KEPT = 1 << 15
_REQUIREMENTS = ("requirements",)
_LONGEST_PATH = 4
_SET_BY_US_ALONE = ("DEFAULT_DOMAIN_NAME", "NETWORK_HOSTNAME")  # in isolated.config
MISSING = (
    "this needs the htcondor Python package, which exists only for Linux; logs and recordings work "
    "without it"
)


@cache
def load() -> Any:
    """Import the bindings so that they do not read the machine's config, which can run commands."""
    saved = dict(os.environ)
    for name in saved:
        if name.upper().startswith("_CONDOR_"):
            del os.environ[name]
    os.environ["CONDOR_CONFIG"] = str(Path(__file__).with_name("isolated.config"))
    try:
        import htcondor2  # noqa: F401, I001 (alone, classad2 lacks functions and silently gives wrong answers)
        import classad2
    except ImportError:
        raise NegotopError(MISSING) from None
    finally:
        os.environ.clear()
        os.environ.update(saved)
    return classad2


def is_a_knob(name: str) -> bool:
    """Whether HTCondor's own table of defaults gives it a value."""
    load()
    import htcondor2

    return name in htcondor2.param and name.upper() not in _SET_BY_US_ALONE


def fault(text: str) -> str | None:
    """What is wrong with an expression, if anything."""
    if "\0" in text:
        return "there is a NUL character in it"
    if syntax.is_literal(text):
        return (
            f"the value is longer than {limits.LITERAL // limits.MB} MB"
            if len(text) > limits.LITERAL
            else None
        )
    problem = syntax.fault(text)
    if problem:
        return problem
    try:
        _tree(text)
    except (load().ClassAdException, ValueError):
        return "this is not a ClassAd expression"
    return None


@lru_cache(maxsize=1 << 12)
def _tree(text: str) -> Any:
    return load().ExprTree(syntax.with_fixed_clock(text))


def compile_ad(attributes: Iterable[tuple[str, str]], now: int) -> Any:
    body = "".join(
        f"'{name}'={syntax.with_fixed_clock(text) if '(' in text else text};"
        for name, text in attributes
    )
    return load().ClassAd(f"[{body}CurrentTime={now}]")


def judge(text: str, my: Any, target: Any) -> Value:
    """The value of an expression between two compiled ads."""
    value = _outcome(text, my, target)
    return value if type(value) in _SCALARS else None


def literal(text: str, my: Any, target: Any) -> str | None:
    """As `judge`, but as ClassAd text. None for a failure, a list, an ad or an unusual string."""
    value = _outcome(text, my, target)
    if type(value) is bool:
        return "true" if value else "false"
    if type(value) in (int, float):
        return _written(value)
    if type(value) is str:
        return f'"{value}"' if PLAIN_STRING.fullmatch(f'"{value}"') else None
    return value.name.lower() if isinstance(value, load().Value) else None


def _written(number: int | float) -> str:
    if isinstance(number, int):
        return str(number) if number > -(2**63) else f"{number + 1} - 1"
    is_ordinary = number == 0 or 1e-300 < abs(number) < 1e300
    return repr(number) if is_ordinary else f'real("{number}")'


def _outcome(text: str, my: Any, target: Any) -> Any:
    try:
        return _tree(text).eval(my, target)
    except (load().ClassAdException, ValueError, OverflowError, RuntimeError):
        return None


@dataclass(frozen=True, eq=False, slots=True)
class _View:
    """All that one expression has been seen to look up."""

    my: tuple[str, ...] = ()
    target: tuple[str, ...] = ()
    is_timed: bool = False

    def key(self, my: Ad, target: Ad, now: int) -> tuple[object, ...]:
        return self, self.is_timed and now, *map(my.get, self.my), *map(target.get, self.target)


_views: dict[str, _View] = {}
_answers: dict[tuple[object, ...], tuple[Value, _View]] = {}


def evaluate(text: str, my: Ad, target: Ad, now: int) -> Value:
    """The value of an expression between two ads, remembered by the attributes that it can see."""
    return _answer(text, my, target, now)[0]


def _answer(text: str, my: Ad, target: Ad, now: int) -> tuple[Value, _View]:
    view = _views.get(text)
    known = view and _answers.get(view.key(my, target, now))
    if known:
        return known
    own = _view_of(text, my, target)
    view = _widened(view, own) if view else own
    moment = now if own.is_timed else 0
    value = judge(text, _part_of(my, own.my, moment, True), _part_of(target, own.target, moment))
    if len(_answers) >= _ANSWERS_KEPT:
        _answers.clear()
        _views.clear()
    _views[text] = view
    _answers[view.key(my, target, now)] = value, own
    return value, own


def _view_of(text: str, my: Ad, target: Ad) -> _View:
    ads = (my, target)
    seen: tuple[dict[str, None], dict[str, None]] = ({}, {})
    is_timed = False
    pending = [(0, text)]
    while pending:
        side, expression = pending.pop()
        is_timed = is_timed or "time" in expression.lower()
        for scope, name in () if expression.isdecimal() else syntax.references(expression):
            home = 1 - side if scope == "target" else side
            if scope is None and name not in ads[home]:
                seen[home][name] = None
                home = 1 - side
            if name in ads[home] and name not in seen[home]:
                pending.append((home, ads[home][name]))
            seen[home][name] = None
    return _View(tuple(seen[0]), tuple(seen[1]), is_timed)


def _widened(view: _View, more: _View) -> _View:
    """The same object if it has it all, so that its answers stay of use."""
    my = tuple(dict.fromkeys(view.my + more.my))
    target = tuple(dict.fromkeys(view.target + more.target))
    is_timed = view.is_timed or more.is_timed
    is_the_same = (my, target, is_timed) == (view.my, view.target, view.is_timed)
    return view if is_the_same else _View(my, target, is_timed)


def _part_of(ad: Ad, names: tuple[str, ...], now: int, is_my: bool = False) -> Any:
    return _compiled(tuple([(name, ad[name]) for name in names if name in ad]), now, is_my)


@lru_cache(maxsize=1 << 12)
def _compiled(attributes: Attributes, now: int, is_my: bool) -> Any:
    """`is_my` keeps the two apart: the library cannot set one object against itself."""
    return compile_ad(attributes, now)


def needed_by(ad: Ad, names: Iterable[str]) -> Ad:
    """These attributes of the ad, with all of its own that they refer to."""
    found: dict[str, str] = {}
    pending = list(names)
    while pending:
        name = pending.pop()
        if name in ad and name not in found:
            found[name] = ad[name]
            pending += [other for scope, other in syntax.references(ad[name]) if scope != "target"]
    return found


def holds(value: Value) -> bool:
    """Whether a Requirements with this value is met."""
    return bool(value) and not isinstance(value, str)


def as_number(value: Value) -> float | None:
    return None if value is None or isinstance(value, str) or value != value else float(value)


class Circular(Exception):
    """An attribute leads back to itself. Its value then depends on where evaluation began."""


def fit(job: Ad, slot: Ad, now: int) -> bool:
    """Whether each meets the other's Requirements."""
    try:
        return _is_met(_REQUIREMENTS, job, slot, now) and _is_met(_REQUIREMENTS, slot, job, now)
    except Circular:
        sides = ((job, slot), (slot, job))
        return all(holds(evaluate("MY.Requirements", *ads, now)) for ads in sides)


def _is_met(path: tuple[str, ...], my: Ad, target: Ad, now: int) -> bool:
    """Clause by clause, since few pairs agree on all the attributes and most do on a clause's.

    `path` has the attributes that were followed to get here. The last is the one to judge.
    """
    for text, ordering, name in conjuncts(my.get(path[-1], "undefined")):
        is_met = ordering.between(my, target) if ordering else None
        if name and name in my and name not in path and len(path) < _LONGEST_PATH:
            is_met = _is_met((*path, name), my, target, now)
        elif is_met is None:
            value, view = _answer(text, my, target, now)
            if any(map(view.my.__contains__, path)):
                raise Circular
            is_met = value is True or holds(value)
        if not is_met:
            return False
    return True


def number(ad: Ad, name: str, default: float = 0.0, now: int = 0) -> float:
    text = ad.get(name)
    if text is None:
        return default
    if text.isdecimal() and len(text) < 19:
        return float(text)
    if _PLAIN_REAL.fullmatch(text):
        return float(text)
    value = as_number(evaluate(text, ad, {}, now))
    return default if value is None or abs(value) == float("inf") else value


def optional_number(ad: Ad, name: str) -> float | None:
    return number(ad, name) if name in ad else None


def string(ad: Ad, name: str) -> str | None:
    text = ad.get(name)
    return None if text is None else syntax.unquote(text)


def evaluated_string(ad: Ad, name: str) -> str | None:
    """For an attribute that may be an expression."""
    text = ad.get(name)
    if text is None or syntax.is_literal(text):
        return syntax.unquote(text)
    value = evaluate(text, ad, {}, 0)
    return value if isinstance(value, str) else None


def flag(ad: Ad, name: str) -> bool:
    text = ad.get(name)
    return text is not None and text != "false" and (text == "true" or bool(number(ad, name)))
