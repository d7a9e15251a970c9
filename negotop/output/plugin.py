"""The one line of a monitoring plug-in, as Nagios and Icinga read it."""

from collections import Counter
from enum import IntEnum

from negotop.model.codes import Level
from negotop.model.concluded import Finding
from negotop.model.monitoring import Checkup
from negotop.readable import clip, listing, printable, short, span

_LONGEST = 750  # characters; an old NRPE passes on 1 KB in all


class PluginStatus(IntEnum):
    OK = 0
    WARNING = 1
    CRITICAL = 2
    UNKNOWN = 3


def verdict_of(checkup: Checkup) -> PluginStatus:
    levels = {finding.level for finding in checkup.troubles}
    if Level.FAULT in levels:
        return PluginStatus.CRITICAL
    return PluginStatus.WARNING if levels else PluginStatus.OK


def unknown_line(reason: str) -> str:
    return _opening(PluginStatus.UNKNOWN, reason)


def plugin_line(checkup: Checkup) -> str:
    sentences = _about(checkup.troubles) if checkup.troubles else [checkup.load]
    if checkup.users_troubles:
        troubles = [f"{each.code} ({short(each.subject or '')})" for each in checkup.users_troubles]
        sentences.append(f"Users' own troubles: {listing(troubles)}.")
    if checkup.last_change:
        sentences.append(checkup.last_change)
    if checkup.cycle_age is not None:
        sentences.append(f"Last cycle {span(round(checkup.cycle_age))} ago.")
    if checkup.pool_problem:
        sentences.append(f"From the log alone: {checkup.pool_problem}.")
    return f"{_opening(verdict_of(checkup), ' '.join(sentences))} | {_performance_data(checkup)}"


def _opening(verdict: PluginStatus, text: str) -> str:
    """A bar in the text would begin the performance data."""
    return f"NEGOTOP {verdict.name} - {clip(printable(text).replace('|', '¦'), _LONGEST)}"


def _about(troubles: tuple[Finding, ...]) -> list[str]:
    worst, *others = troubles
    sentences = [f"{worst.code}: {worst.text}"]
    kinds = Counter(finding.code for finding in others)
    if kinds:
        more = [
            f"{code} ({number} more)" if code is worst.code else code
            for code, number in kinds.items()
        ]
        sentences.append(f"Also {listing(more)}.")
    return sentences


def _performance_data(checkup: Checkup) -> str:
    levels = [level for _, level in {(each.code, each.level) for each in checkup.troubles}]
    figures = {
        "cycle_age": checkup.cycle_age,
        **checkup.figures,
        "faults": levels.count(Level.FAULT),
        "warnings": levels.count(Level.WARNING),
        "user_troubles": len(checkup.users_troubles),
    }
    return " ".join(
        f"{name}={round(value)}{'s' if name.startswith('cycle_') else ''};;;0"
        for name, value in figures.items()
        if value is not None
    )
