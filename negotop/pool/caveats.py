"""What a pool uses that negotop does not follow. Whatever is said of the pool names these."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from negotop.classad import syntax
from negotop.classad.classads import flag, number
from negotop.errors import suggest
from negotop.model import versions
from negotop.pool.config import knobs
from negotop.pool.config.local_names import other_negotiators
from negotop.pool.config.settings import Config
from negotop.pool.schedds import Schedd
from negotop.pool.shutdown import shutdown_threshold
from negotop.pool.state import Pool
from negotop.readable import clip, count, listing

_MAY_DIFFER = "so real decisions may differ"
# Their answers depend on the machine that asks, on chance, or on text that cannot be seen before.
_INEXACT_FUNCTIONS = {
    "random": "random",
    "usermap": "userMap",
    "userhome": "userHome",
    "eval": "eval",
    "formattime": "formatTime",
    "splittime": "splitTime",
    "abstime": "absTime",
    "resourcesinusebyuser": "ResourcesInUseByUser",
    "resourcesinusebyusersgroup": "ResourcesInUseByUsersGroup",
}
_NOT_OF_A_NAME = re.compile("[#;\"'\u2018\u2019\u201c\u201d]")
_UNCOUNTED = ("owner.jobsidle", "owner.jobsheld")


def caveats(pool: Pool) -> list[str]:
    found = list(_of_a_config(pool.config))
    for schedd in pool.schedds.values():
        found += _of_a_schedd(schedd, pool.config.version)
    policy = map(pool.config.text, (*knobs.POLICY_EXPRESSIONS, *knobs.SLOT_EXPRESSIONS))
    found += about_expressions(policy)
    reused = [slot for slot in pool.slots if "wantadrevaluate" in slot]
    reused = [slot for slot in reused if flag(slot, "wantadrevaluate")]
    if reused:
        found.append(
            f"WantAdRevaluate lets {count(len(reused), 'slot')} match many jobs in a cycle, and is "
            f"not modelled, {_MAY_DIFFER}"
        )
    if any(number(each.ad, "ocuwantedjobs") for each in pool.submitters):
        found.append(f"some jobs want an OCU, and those are not modelled, {_MAY_DIFFER}")
    return list(dict.fromkeys(found))


def about_expressions(texts: Iterable[str]) -> Iterator[str]:
    texts = list(texts)
    called = {name for text in texts if "(" in text for name in syntax.functions(text)}
    for name in sorted(called & _INEXACT_FUNCTIONS.keys()):
        yield (
            f"{_INEXACT_FUNCTIONS[name]}() is in use, and may not give here what it gives the real "
            "negotiator"
        )
    if any("negotiatormatchexpr" in text.lower() for text in texts):
        yield f"an expression reads NEGOTIATOR_MATCH_EXPRS, which is not modelled, {_MAY_DIFFER}"


def unmodelled(config: Config, defaults: Mapping[str, str]) -> Iterator[str]:
    for knob, default in defaults.items():
        if config.differs(knob, default):
            yield f"{knob} is in use but not modelled, {_MAY_DIFFER}"


@lru_cache(maxsize=4)
def _of_a_config(config: Config) -> tuple[str, ...]:
    """A long run asks in every cycle."""
    return tuple(_of_the_negotiator(config))


def _of_the_negotiator(config: Config) -> Iterator[str]:
    yield from filter(None, [versions.untested(config.version, "the negotiator")])
    yield from unmodelled(config, knobs.UNMODELLED)
    yield from _too_early(config, knobs.OF_THE_NEGOTIATOR)
    for knob, usual in knobs.UNMODELLED_BOUNDS.items():
        value = config.optional_number(knob)
        if value is not None and value < usual:
            yield f"{knob} is lowered to {value:g} and not modelled, {_MAY_DIFFER}"
    yield from _slips(config)
    if shutdown_threshold(config) is None:
        yield f"NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD is no plain number here, {_MAY_DIFFER}"
    for knob in unknown_knobs(config):
        near = suggest(knob, [*knobs.DEFAULTS, *knobs.ALL_UNMODELLED], cutoff=0.9)
        hint = f" ({near.removeprefix('; ')})" if near else ""
        yield f"negotop does not know the knob {knob}{hint}, {_MAY_DIFFER}"


def _slips(config: Config) -> Iterator[str]:
    """HTCondor takes these as they stand, though they can hardly be meant."""
    odd = [name for name in config.names("GROUP_NAMES") if _NOT_OF_A_NAME.search(name)]
    if odd:
        yield (
            f"GROUP_NAMES has a group called `{clip(odd[0], 40)}`: to HTCondor, quotes, semicolons "
            "and a # after a value are part of the value"
        )
    for knob in (*knobs.POLICY_EXPRESSIONS, *knobs.SLOT_EXPRESSIONS):
        if syntax.unquote(config.text(knob)):
            yield f"{knob} is in quotes, so to HTCondor it is text and not an expression"


def unknown_knobs(config: Config) -> list[str]:
    """A site's own macros, and the lines that start its other negotiators, are not among them."""
    texts = " ".join(setting.text for setting in config.settings.values()).upper()
    others = other_negotiators(config)
    return [
        knob
        for knob in sorted(filter(knobs.is_unknown, config.knobs))
        if config.text(knob) and f"({knob}" not in texts and knob not in others
    ]


def _of_a_schedd(schedd: Schedd, negotiators: versions.Version) -> Iterator[str]:
    config = schedd.config
    if config.version != negotiators:
        yield from filter(None, [versions.untested(config.version, f"the schedd {schedd.name}")])
    yield from unmodelled(config, knobs.UNMODELLED_OF_A_SCHEDD)
    yield from _too_early(config, knobs.OF_A_SCHEDD)
    start = config.text("START_VANILLA_UNIVERSE").lower()
    if any(name in start for name in _UNCOUNTED):
        names = listing(["OWNER.JobsIdle", "OWNER.JobsHeld"])
        yield f"{names} in START_VANILLA_UNIVERSE are not modelled, {_MAY_DIFFER}"


def _too_early(config: Config, own: Mapping[str, str]) -> Iterator[str]:
    for knob, since in versions.KNOBS_SINCE.items():
        is_set = knob in own and knob in config.knobs
        if is_set and config.version < since and config.differs_from_default(knob):
            yield f"{knob} does nothing before HTCondor {since}, and this is {config.version}"
