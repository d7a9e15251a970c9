"""A daemon's knobs, as that daemon sees them, and only those that bear on negotiation."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import filterfalse

from negotop.classad import classads
from negotop.classad.classads import Ad, string
from negotop.errors import NegotopError
from negotop.inputs.pools import rules
from negotop.inputs.pools.directory import Directory
from negotop.model import versions
from negotop.pool.caveats import unknown_knobs
from negotop.pool.config import knobs
from negotop.pool.config.settings import LEFT_OUT, NEGOTIATOR, NOT_SAVED, SCHEDD, Config

_UNSET = "Not defined"  # what a daemon answers for a knob that is empty
_PER_USER = "MAX_CONCURRENT_UPLOADS_PER_USER"
_OF_THE_NEGOTIATOR = {
    *knobs.OF_THE_NEGOTIATOR,
    *knobs.OF_BOTH,
    *knobs.OF_A_STARTD,
    *knobs.OF_DEFRAG,
    *knobs.UNMODELLED,
    *knobs.UNMODELLED_OF_DEFRAG,
    *knobs.UNMODELLED_BOUNDS,
    *knobs.BUILT_IN_MACROS,
    "FULL_HOSTNAME",
}
_OF_A_SCHEDD = {
    *knobs.OF_A_SCHEDD,
    *knobs.OF_A_HISTORY,
    *knobs.OF_BOTH,
    *knobs.UNMODELLED_OF_A_SCHEDD,
    *knobs.UNMODELLED_OVER_TIME,
}


def negotiators_config(
    directory: Directory,
    ad: Ad,
    macros: Collection[str],
    patient: bool = True,
    through: Ad | None = None,
) -> Config:
    """With the values of those `macros` too. `through` is a collector to ask in its place."""
    families = [f"{prefix}.+" for prefix in (*knobs.FAMILIES, knobs.LIMIT_SET_PREFIX)]
    pattern = _pattern([*_OF_THE_NEGOTIATOR, *families, ".+_LIMIT", *map(re.escape, macros)])
    kind = "collector" if through else "negotiator"
    answers = directory.knobs(through or ad, kind, pattern, patient)
    config = _as_seen_by(NEGOTIATOR, answers, directory.name)
    values = dict.fromkeys(unknown_knobs(config), NOT_SAVED)
    for knob in config.knobs:
        if knob in _OF_THE_NEGOTIATOR or knob in macros or knob.startswith(knobs.GROUP_PREFIXES):
            values[knob] = _on_one_line(config, knob)
        elif knobs.is_limit(knob):
            values |= _as_a_number(config, knob)
    values["NEGOTIATOR_NAME"] = string(ad, "name") or ""
    others = (name for name in map(str.upper, answers) if values.get(name, NOT_SAVED) == NOT_SAVED)
    values[LEFT_OUT] = " ".join(sorted(filterfalse(classads.is_a_knob, others)))
    return _config_of(values, ad, directory.name)


def schedds_config(directory: Directory, ad: Ad) -> Config:
    answers = directory.knobs(ad, "schedd", _pattern([*_OF_A_SCHEDD, *rules.KNOBS]), patient=True)
    config = _as_seen_by(SCHEDD, answers, directory.name)
    values = {knob: _on_one_line(config, knob) for knob in config.knobs & _OF_A_SCHEDD}
    if values.get(_PER_USER) == f"{config.text('MAX_CONCURRENT_UPLOADS')}/5":
        del values[_PER_USER]  # the default, which a what-if on the other knob must still move
    values |= rules.kept_of(config.changed(_version_of(ad), directory.name))
    return _config_of(values, ad, directory.name)


def _pattern(names: Iterable[str]) -> str:
    return rf"([^.]+\.)?({'|'.join(names)})|LOCALNAME"


def _as_seen_by(kind: str, answers: Mapping[str, str | None], source: str) -> Config:
    values = {
        knob: "" if text == _UNSET else text for knob, text in answers.items() if text is not None
    }
    config = Config(prefixes=()).changed(values, source)
    return config.seen_by(kind, config.text("LOCALNAME"))


def _on_one_line(config: Config, knob: str) -> str:
    return " ".join(config.text(knob).split())


def _as_a_number(config: Config, knob: str) -> dict[str, str]:
    """Many a knob ends in _LIMIT. One that is no number is no concurrency limit."""
    try:
        value = config.optional_number(knob)
    except NegotopError:
        return {}
    return {} if value is None else {knob: f"{value:.15g}"}


def _version_of(ad: Ad) -> dict[str, str]:
    version = versions.in_full(string(ad, "condorversion"))
    return {"CONDOR_VERSION": version} if version else {}


def _config_of(values: dict[str, str], ad: Ad, source: str) -> Config:
    values = values | _version_of(ad)
    return Config().changed(dict(sorted(values.items())), source)
