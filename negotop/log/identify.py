"""Tells what a file is from its first lines."""

import re
from typing import NamedTuple

from negotop.log.builder import negotiator_of
from negotop.log.header import HEADER, Calendar
from negotop.log.reader import Reader
from negotop.model.codes import State
from negotop.model.observed import Cycle

_DAEMON = re.compile(r"\(CONDOR_([A-Z_]+)\) STARTING UP")
_DAEMON_LOGS = {"SCHEDD": "SchedLog", "STARTD": "StartLog", "SHARED_PORT": "SharedPortLog"}
_SIGNS = {
    "UTF-16 text; save it as UTF-8": r"\A(?:\\xff\\xfe|\\xfe\\xff)|\A(?:[^\0]\0){8}",
    "a compressed or binary file; only gzip, bzip2 and xz are unpacked": r"\0",
    "a job event log, which goes after --events": (
        r"(?m)^\d{3} \(-?\d+\.-?\d+\.-?\d+\) |\"EventTypeNumber\""
    ),
    "a dump of ClassAds; give its folder to `negotop sim` or --pool": r"(?m)^MyType = \"",
    "a web page": r"(?i)\A\s*<(?:!doctype|html)",
    "a SchedLog": (
        r"Negotiating for owner|Sent ad to central manager|Shadow pid \d+|TransferQueueManager"
    ),
    "a StartLog": r"State change: |Changing (?:state|activity)",
    "a CollectorLog": r"Got QUERY_\w+|Housekeeper:|Ad +: Inserting",
    "a ShadowLog": r"Initializing a \w+ shadow",
    "a MasterLog": r"Started DaemonCore process",
}


class Opening(NamedTuple):
    recognised: bool
    only_matches: bool  # as in a MatchLog
    negotiator: str | None


def read_opening(text: str, calendar: Calendar) -> Opening:
    reader = Reader(calendar)
    cycles = reader.feed(text) + reader.finish()
    has_answers = any(map(_has_answers, cycles))
    return Opening(
        recognised=reader.recognised,
        only_matches=has_answers and not any(map(_has_more_than_answers, cycles)),
        negotiator=negotiator_of(reader.settings),
    )


def is_burst(cycle: Cycle) -> bool:
    """Whether it is a MatchLog's lines alone."""
    return not _has_more_than_answers(cycle) and _has_answers(cycle)


def _has_answers(cycle: Cycle) -> bool:
    return bool(cycle.rejections) or any(match.job for match in cycle.matches)


def _has_more_than_answers(cycle: Cycle) -> bool:
    if cycle.state is not State.PARTIAL:
        return True
    has_turns = any(turn.announced or turn.tried for turn in cycle.turns)
    has_own_lines = "Finished Negotiation Cycle" in cycle.text
    return has_turns or has_own_lines or bool(cycle.groups)


def looks_like(text: str) -> str | None:
    """What else the text plainly is, when it is no negotiator's log."""
    daemon = _DAEMON.search(text)
    if daemon and daemon[1] != "NEGOTIATOR":
        return "a " + _DAEMON_LOGS.get(daemon[1], f"{daemon[1].title()}Log")
    return next((what for what, sign in _SIGNS.items() if re.search(sign, text)), None)


def is_foreign(text: str) -> bool:
    """Whether text with no negotiator's message could not be a quiet stretch of its log either."""
    if looks_like(text):
        return True
    return text.strip().count("\n") > 1 and not re.search(f"(?m)^{HEADER}", text)


def complaint(name: str, opening: str) -> str:
    if not opening.strip():
        return f"{name} is empty"
    text = f"{name} has nothing of a negotiator in it"
    what = looks_like(opening)
    return f"{text}: it looks like {what}" if what else text
