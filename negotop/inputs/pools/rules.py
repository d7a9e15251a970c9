"""What is kept of a schedd's transforms, routes and flocking: no paths, secrets or addresses."""

import re
from collections.abc import Iterator

from negotop.classad import syntax
from negotop.classad.classads import Ad, string
from negotop.inputs.pools import allowlist
from negotop.pool import routes, transforms
from negotop.pool.beyond import FLOCK_BY_DEFAULT, FLOCK_HOSTS
from negotop.pool.config.settings import Config

KNOBS = (
    FLOCK_HOSTS,
    FLOCK_BY_DEFAULT,
    "FLOCK_TO",
    routes.ROUTER_NAME,
    routes.CONSTRAINT,
    f"{routes.PREFIX}.+",
    r"JOB_ROUTER_\w*ENTRIES\w*",
    f"{transforms.PREFIX}.+",
)
_POOL_LISTS = ("flockto", "remotepool", "lastremotepool", "effectiveflocklist")
_HOST = re.compile(r"(?![\d.]+(?::|$))[\w.-]+(?::\d+)?", re.ASCII)
_PATH_OR_ADDRESS = re.compile(r'"[^"]*(?:/|\d+\.\d+\.\d+\.\d+)')
_CREDENTIALS = ("x509", "scitoken")  # how the attributes that describe one begin


def kept_of(config: Config) -> dict[str, str]:
    """Knobs in HTCondor's own syntax, which give negotop the same answers as the whole ones."""
    pools = config.text(FLOCK_HOSTS if FLOCK_HOSTS in config.knobs else "FLOCK_TO")
    kept = {FLOCK_HOSTS: _host_names(pools), FLOCK_BY_DEFAULT: config.text(FLOCK_BY_DEFAULT)}
    return kept | _transforms(config) | _routes(config)


def conditions_in(config: Config) -> Iterator[str]:
    """The expressions that say which jobs its transforms and routes are for."""
    yield from (each.condition for each in transforms.transforms_in(config))
    for route in routes.routes_in(config):
        yield from route.conditions


def without_pool_addresses(ad: Ad) -> Ad:
    """Of a job or a schedd."""
    lists = {name: string(ad, name) for name in _POOL_LISTS if name in ad}
    masked = {name: syntax.quote(_host_names(text)) for name, text in lists.items() if text}
    return {**ad, **masked} if masked else ad


def _host_names(pools: str) -> str:
    hosts = (name.partition("?")[0] for name in pools.replace(",", " ").split())
    return ", ".join(host if _HOST.fullmatch(host) else routes.UNNAMED for host in hosts)


def _transforms(config: Config) -> dict[str, str]:
    """Without its condition, a transform could be blamed for what a user wrote."""
    kept = [each for each in transforms.transforms_in(config) if _is_public(each.condition)]
    knobs = {transforms.NAMES: " ".join(each.name for each in kept)} if kept else {}
    for name, condition, clauses in kept:
        requirements = " && ".join(f"({clause})" for clause in clauses)
        rule = f"REQUIREMENTS {condition}\nSET Requirements {requirements}"
        knobs[transforms.PREFIX + name] = syntax.to_long_form(rule)
    return knobs


def _routes(config: Config) -> dict[str, str]:
    """Without a condition, a route is one that may take any job."""
    conditions: dict[str, list[str]] = {}
    for route in routes.routes_in(config):
        name = re.sub(r"[^\w.-]", "_", route.name, flags=re.ASCII)
        public = [f"({each})" for each in route.conditions if _is_public(each)]
        conditions.setdefault(name, []).append(" && ".join(public) or "true")
    if not conditions:
        return {}
    knobs = {
        routes.NAMES: " ".join(conditions),
        routes.ROUTER_NAME: config.seen_by(routes.KIND).text(routes.ROUTER_NAME),
    }
    for name, alike in conditions.items():
        knobs[routes.PREFIX + name] = syntax.to_long_form(f"REQUIREMENTS {' || '.join(alike)}")
    return knobs


def _is_public(condition: str) -> bool:
    names = (each.name for each in syntax.references(condition))
    if any(allowlist.is_private(name) or name.startswith(_CREDENTIALS) for name in names):
        return False
    return not _PATH_OR_ADDRESS.search(condition)
