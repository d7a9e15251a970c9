"""The clauses that a schedd's job transforms add to a job's Requirements."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad
from negotop.pool.config.rules import Rule, rule_in
from negotop.pool.config.settings import Config
from negotop.pool.schedds import Schedd

NAMES = "JOB_TRANSFORM_NAMES"
PREFIX = "JOB_TRANSFORM_"
_MOST_CLAUSES = 500
_TESTED = re.compile(r"([\w.]+)\s*(=\?=|=!=|[<>=!]=|[<>]|\bis(?:nt)?\b)")
_SYNONYMS = {"is": "=?=", "isnt": "=!="}
# A daemon shows a transform without the values that come from the job or from its own macros.
_LACKING_ITS_VALUE = re.compile(rf'{_TESTED.pattern}\s*(?:"")?')


class Transform(NamedTuple):
    name: str
    condition: str
    clauses: tuple[str, ...]


def transform_behind(clause: str, schedd: Schedd, job: Ad) -> str | None:
    """The name of the transform that writes this clause, if one surely does.

    A user may write the same clause, so a transform that is for some jobs only needs the `job`.
    """
    for transform in transforms_in(schedd.config):
        applies = classads.holds(classads.evaluate(transform.condition, job, job, 0))
        if applies and any(_stands_for(own, clause, job) for own in transform.clauses):
            return transform.name
    return None


@lru_cache(maxsize=64)
def transforms_in(config: Config) -> tuple[Transform, ...]:
    """Those that add to a job's Requirements."""
    rules = (rule_in(PREFIX + name, name, config) for name in config.names(NAMES))
    transforms = map(_transform_from, filter(None, rules))
    return tuple(each for each in transforms if each.clauses and not classads.fault(each.condition))


def _transform_from(rule: Rule) -> Transform:
    condition = rule.condition
    if rule.universe:
        condition = f"JobUniverse == {rule.universe} && ({condition})"
    clauses = (
        clause
        for clause in _clauses_of(rule.sets)
        if clause.lower().removeprefix("my.") not in rule.copies
        and (_LACKING_ITS_VALUE.fullmatch(clause) or not classads.fault(clause))
    )
    return Transform(rule.name, condition, tuple(clauses))


def _clauses_of(ad: Ad) -> Iterator[str]:
    """Follows `&&`, and the ad's own expressions, from its Requirements down."""
    pending = [ad.get("requirements", "")]
    for _ in range(_MOST_CLAUSES):
        if not pending:
            return
        text = syntax.unwrap(pending.pop(0))
        kind, parts = syntax.shape(text)
        if kind == "and":
            pending += parts
        elif kind == "name" and parts[0] in ad and not syntax.is_literal(ad[parts[0]]):
            pending.append(ad[parts[0]])
        elif text:
            yield text


def _stands_for(own: str, clause: str, job: Ad) -> bool:
    """Where its value is not known, it must be the job's only test of that attribute."""
    if not _LACKING_ITS_VALUE.fullmatch(own):
        return _canonical(own) == _canonical(clause)
    alike = {_canonical(each) for each in _clauses_of(job) if _tested(each) == _tested(own)}
    return alike == {_canonical(clause)}


def _tested(clause: str) -> tuple[str, str] | None:
    """The attribute and the operator, if it begins by comparing one."""
    found = _TESTED.match(clause)
    if not found:
        return None
    return found[1].lower(), _SYNONYMS.get(found[2], found[2])


def _canonical(clause: str) -> str:
    """A schedd respells what a transform wrote, such as `is` and 1.50."""
    if classads.fault(clause):
        return clause
    return repr(classads.compile_ad([("clause", syntax.unwrap(clause))], 0))
