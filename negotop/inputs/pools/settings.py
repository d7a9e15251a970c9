"""A daemon's knobs, as that daemon sees them, and only those that bear on negotiation."""

from collections.abc import Iterable

from negotop.errors import NegotopError
from negotop.inputs.pools.directory import Directory
from negotop.pool import knobs
from negotop.pool.caveats import unknown_knobs
from negotop.pool.classads import Ad, string
from negotop.pool.config import NEGOTIATOR, SCHEDD, Config

_UNSET = "Not defined"  # what a daemon answers for a knob that is empty
_PER_USER = "MAX_CONCURRENT_UPLOADS_PER_USER"
_NOT_SAVED = "(not saved)"
_OF_THE_NEGOTIATOR = {
    *knobs.OF_THE_NEGOTIATOR,
    *knobs.OF_BOTH,
    *knobs.OF_A_STARTD,
    *knobs.OF_DEFRAG,
    *knobs.UNMODELLED,
    *knobs.UNMODELLED_OF_DEFRAG,
    *knobs.UNMODELLED_BOUNDS,
    "FULL_HOSTNAME",
}
_OF_A_SCHEDD = {
    *knobs.OF_A_SCHEDD,
    *knobs.OF_BOTH,
    *knobs.UNMODELLED_OF_A_SCHEDD,
    *knobs.UNMODELLED_OVER_TIME,
}


def negotiators_config(directory: Directory, ad: Ad) -> Config:
    families = [f"{prefix}.+" for prefix in (*knobs.FAMILIES, knobs.LIMIT_SET_PREFIX)]
    config = _fetch(directory, ad, NEGOTIATOR, [*_OF_THE_NEGOTIATOR, *families, ".+_LIMIT"])
    values = {}
    for knob in config.knobs:
        if knob in _OF_THE_NEGOTIATOR or knob.startswith(knobs.GROUP_PREFIXES):
            values[knob] = config.text(knob)
        elif knobs.is_limit(knob):
            values |= _as_a_number(config, knob)
    values |= dict.fromkeys(unknown_knobs(config), _NOT_SAVED)  # one could hold anything
    values["NEGOTIATOR_NAME"] = string(ad, "name") or ""
    return _config_of(values, ad, directory.name)


def schedds_config(directory: Directory, ad: Ad) -> Config:
    config = _fetch(directory, ad, SCHEDD, _OF_A_SCHEDD)
    values = {knob: config.text(knob) for knob in config.knobs & _OF_A_SCHEDD}
    if values.get(_PER_USER) == f"{config.text('MAX_CONCURRENT_UPLOADS')}/5":
        del values[_PER_USER]  # the default, which a what-if on the other knob must still move
    return _config_of(values, ad, directory.name)


def _fetch(directory: Directory, ad: Ad, kind: str, patterns: Iterable[str]) -> Config:
    pattern = rf"([^.]+\.)?({'|'.join(patterns)})|LOCALNAME"
    answers = directory.knobs(ad, kind.lower(), pattern)
    values = {
        knob: "" if text == _UNSET else " ".join(text.split()) for knob, text in answers.items()
    }
    config = Config(prefixes=()).changed(values, directory.name)
    return config.seen_by(kind, config.text("LOCALNAME"))


def _as_a_number(config: Config, knob: str) -> dict[str, str]:
    """Many a knob ends in _LIMIT. One that is no number is no concurrency limit."""
    try:
        value = config.optional_number(knob)
    except NegotopError:
        return {}
    return {} if value is None else {knob: f"{value:.15g}"}


def _config_of(values: dict[str, str], ad: Ad, source: str) -> Config:
    version = string(ad, "condorversion")
    if version:
        values["CONDOR_VERSION"] = version.removeprefix("$CondorVersion: ").partition(" ")[0]
    return Config().changed(dict(sorted(values.items())), source)
