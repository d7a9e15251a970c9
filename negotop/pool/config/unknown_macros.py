"""Keeps a change from silently resting on a macro whose value negotop does not have."""

import re

from negotop.classad import classads
from negotop.errors import NegotopError
from negotop.pool.config import knobs
from negotop.pool.config.settings import LEFT_OUT, Config, Reference
from negotop.readable import clip

ALL_OTHERS = "*"  # as LEFT_OUT, where the snapshot does not say which knobs the site has set
_UNKNOWABLE = re.compile(r"\$(ENV|RANDOM_\w+)\([^)]*\)")


def remarks_on_macros(config: Config, knob: str, where: str) -> list[str]:
    """What is assumed of the macros in its value. Raises for one that cannot be known."""
    unknown = (each for each in config.references(knob) if not each.is_known)
    remarks = [remark for each in unknown for remark in remarks_on_unset(each, config, where)]
    unexpanded = _UNKNOWABLE.search(config.text(knob))
    if unexpanded:
        raise NegotopError(f"{where}: negotop cannot know the value of {clip(unexpanded[0], 40)}")
    return remarks


def remarks_on_unset(macro: Reference, config: Config, where: str) -> list[str]:
    name = macro.name
    left_out = config.names(LEFT_OUT)
    if name in left_out or classads.is_a_knob(name):
        raise cannot_be_known(name, where)
    is_whole = LEFT_OUT not in config.settings
    if is_whole or knobs.is_modelled(name):  # then it would be there, if it were set
        return []
    if not macro.has_a_default:  # the machine that reads it may have it
        raise cannot_be_known(name, where)
    if ALL_OTHERS in left_out:
        return [f"{where}: the snapshot does not show whether {name} is set; it is taken not to be"]
    return []


def cannot_be_known(name: str, where: str) -> NegotopError:
    return NegotopError(
        f"{where}: negotop cannot know the value of $({name}); define it too, or add the file "
        "that does with --config"
    )
