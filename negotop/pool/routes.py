"""The routes of the job router that shares a schedd's config."""

from functools import lru_cache
from typing import NamedTuple

from negotop.classad import classads, syntax
from negotop.model.versions import Version
from negotop.pool.config.rules import Rule, old_rules_in, rule_in
from negotop.pool.config.settings import Config

NAMES = "JOB_ROUTER_ROUTE_NAMES"
PREFIX = "JOB_ROUTER_ROUTE_"
CONSTRAINT = "JOB_ROUTER_SOURCE_JOB_CONSTRAINT"
ROUTER_NAME = "JOB_ROUTER_NAME"
KIND = "JOB_ROUTER"
UNNAMED = "unnamed"  # in a snapshot, for a route or a pool whose name is not known or not kept
_OLD_ROUTES = "JOB_ROUTER_ENTRIES"
_OLD_ROUTES_ELSEWHERE = ("JOB_ROUTER_ENTRIES_FILE", "JOB_ROUTER_ENTRIES_CMD")
_OLD_ROUTES_ALLOWED = "JOB_ROUTER_USE_DEPRECATED_ROUTER_ENTRIES"
_OLD_ROUTES_REMOVED = Version(24, 10)


class Route(NamedTuple):
    name: str
    conditions: tuple[str, ...]  # all must hold of a job; one that cannot be read is left out


@lru_cache(maxsize=64)
def routes_in(schedds: Config) -> tuple[Route, ...]:
    config = schedds.seen_by(KIND)
    constraint = syntax.from_long_form(config.text(CONSTRAINT).replace("\n", " "))
    routes = []
    for rule in _rules_in(config):
        texts = filter(None, (constraint, rule.condition))
        conditions = tuple(text for text in texts if not classads.fault(text))
        routes.append(Route(rule.name or UNNAMED, conditions))
    return tuple(routes)


def _rules_in(config: Config) -> list[Rule]:
    """Where there is a list of names, only the routes in it count."""
    old: list[Rule] = []
    has_unread_ones = False
    if config.version < _OLD_ROUTES_REMOVED and config.flag(_OLD_ROUTES_ALLOWED, default=True):
        old = old_rules_in(_OLD_ROUTES, config)
        is_unreadable = not old and bool(config.written(_OLD_ROUTES))
        has_unread_ones = is_unreadable or any(map(config.written, _OLD_ROUTES_ELSEWHERE))
    names = config.names(NAMES)
    if not names:
        return [*old, _for_any_job(UNNAMED)] if has_unread_ones else old
    by_name = {rule.name.lower(): rule for rule in old}
    rules = []
    for name in names:
        rule = rule_in(PREFIX + name, name, config) or by_name.get(name.lower())
        if rule or has_unread_ones:
            rules.append(rule or _for_any_job(name))
    return rules


def _for_any_job(name: str) -> Rule:
    return Rule(name, "true", {}, set())
