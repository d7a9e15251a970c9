"""Tells what a file is from its first lines."""

import re
from datetime import datetime
from typing import NamedTuple

from negotop.log.header import HEADER, Calendar
from negotop.log.lines import Lines
from negotop.log.reader import Reader

_DAEMON = re.compile(r"\(CONDOR_([A-Z_]+)\) STARTING UP")
_DAEMON_LOGS = {"SCHEDD": "SchedLog", "STARTD": "StartLog", "SHARED_PORT": "SharedPortLog"}
_SIGNS = {
    "UTF-16 text; save it as UTF-8": r"\A(?:\\xff\\xfe|\\xfe\\xff)|\A(?:[^\0]\0){8}",
    "a compressed or binary file; only gzip is unpacked": r"\0",
    "a job event log, which goes after --events": r"(?m)^\d{3} \(-?\d+\.-?\d+\.-?\d+\) ",
    "a dump of ClassAds; give its folder to `negotop sim` or --pool": r"(?m)^MyType = \"",
    "a web page": r"(?i)\A\s*<(?:!doctype|html)",
    "a SchedLog": r"Negotiating for owner|Sent ad to central manager|Shadow pid \d+|TransferQueueManager",
    "a StartLog": r"State change: |Changing (?:state|activity)",
    "a CollectorLog": r"Got QUERY_\w+|Housekeeper:|Ad +: Inserting",
    "a ShadowLog": r"Initializing a \w+ shadow",
    "a MasterLog": r"Started DaemonCore process",
}


class Opening(NamedTuple):
    start: datetime | None
    only_matches: bool  # as in a MatchLog
    recognised: bool


def read_opening(text: str, written: datetime) -> Opening:
    lines, reader, calendar = Lines(), Reader(written), Calendar(written)
    messages = lines.feed(text) + lines.finish()
    cycles = reader.read_messages(messages) + reader.finish()
    times = (calendar.read(found[1]) for found in re.finditer(rf"\n({HEADER})", messages))
    bare = not any(cycle.state != "partial" or any(t.announced or t.tried for t in cycle.turns) for cycle in cycles)
    events = any(match.job for cycle in cycles for match in cycle.matches) or any(c.rejections for c in cycles)
    return Opening(
        next(filter(None, times), None), bare and events and not any(c.groups for c in cycles), reader.recognised
    )


def looks_like(text: str) -> str | None:
    """What else the text plainly is, when it is no negotiator's log."""
    if (daemon := _DAEMON.search(text)) and daemon[1] != "NEGOTIATOR":
        return f"a {_DAEMON_LOGS.get(daemon[1], daemon[1].title() + 'Log')}"
    return next((what for what, sign in _SIGNS.items() if re.search(sign, text)), None)


def is_foreign(text: str) -> bool:
    """Whether text with no negotiator's message in it could not be a quiet stretch of its log either."""
    return bool(looks_like(text)) or (text.strip().count("\n") > 1 and not re.search(f"(?m)^{HEADER}", text))


def complaint(name: str, opening: str) -> str:
    if not opening.strip():
        return f"{name} is empty"
    what = looks_like(opening)
    return f"{name} has nothing of a negotiator in it" + (f": it looks like {what}" if what else "")
