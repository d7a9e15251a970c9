"""Several daemons of one kind can share a config, each with a local name before its own knobs."""

from negotop.errors import NegotopError
from negotop.pool.config import knobs
from negotop.pool.config.settings import NEGOTIATOR, Config
from negotop.readable import listing

_KINDS = {NEGOTIATOR, "SCHEDD", "STARTD", "COLLECTOR", "MASTER", "SHADOW", "STARTER", "TOOL"}
# negotop saves only one negotiator's knobs. This one names the others that the collector listed.
OTHER_NEGOTIATORS = "NEGOTOP_OTHER_NEGOTIATORS"


def local_name_of(config: Config, kind: str, name: str) -> str | None:
    """The local name of the daemon that calls itself `name`, if the config gives it one."""
    for prefix in _prefixes(config, (f"{kind}_NAME",)):
        if _is_called(config.seen_by(kind, prefix).text(f"{kind}_NAME"), name):
            return prefix
    return None


def other_negotiators(config: Config) -> list[str]:
    """Their local names."""
    return _prefixes(config, knobs.FAMILIES)


def negotiators_beside(config: Config) -> list[str]:
    """The others of the pool, besides the one that sees the config in this way."""
    if OTHER_NEGOTIATORS in config.settings:
        return config.names(OTHER_NEGOTIATORS)
    local_names = other_negotiators(config)
    own = config.written("LOCALNAME")
    if own == NEGOTIATOR:
        return local_names
    main = config.seen_by(NEGOTIATOR)
    main_name = main.text("NEGOTIATOR_NAME") or main.text("FULL_HOSTNAME") or NEGOTIATOR
    return [main_name, *(name for name in local_names if name != own)]


def for_negotiator(config: Config, wanted: str) -> Config:
    """The config as the negotiator with this name or local name sees it."""
    others = other_negotiators(config)
    by_local_name = wanted.partition("@")[0].upper()
    local_name = local_name_of(config, NEGOTIATOR, wanted)
    if local_name or by_local_name in others:
        return config.seen_by(NEGOTIATOR, local_name or by_local_name)
    own = list(filter(None, map(config.text, ("NEGOTIATOR_NAME", "FULL_HOSTNAME"))))
    is_the_main_one = any(_is_called(name, wanted) for name in (*own, NEGOTIATOR))
    if is_the_main_one or not (own or others):
        return config
    known = listing([own[0] if own else NEGOTIATOR, *others], 6)
    raise NegotopError(f"the snapshot's config has no negotiator {wanted}, only {known}")


def _is_called(name: str, wanted: str) -> bool:
    """Either may lack its @host, and a host may lack its domain."""
    if "@" in name and "@" in wanted:
        return name.lower() == wanted.lower()
    short, _, host = name.lower().partition("@")
    forms = (short, short.partition(".")[0], host)
    return wanted.lower().partition("@")[0] in forms


def _prefixes(config: Config, beginnings: tuple[str, ...]) -> list[str]:
    parts = (name.partition(".") for name in config.settings)
    found = {prefix for prefix, _, knob in parts if knob.startswith(beginnings)}
    # The dots in GROUP_QUOTA_a.group_b belong to a group's name.
    return sorted(name for name in found - _KINDS if not name.startswith(knobs.GROUP_PREFIXES))
