"""Reads the job event log: when jobs were submitted, started and stopped."""

import re
from datetime import datetime
from typing import Literal, NamedTuple

from negotop import limits
from negotop.errors import NegotopError
from negotop.log.header import Calendar
from negotop.log.secrets import mask_claims

_EVENT = re.compile(r"(?m)^(\d{3}) \((-?\d{1,18})\.(-?\d{1,18})\.-?\d+\) (\S+[ T]\d\d:\d\d:\d\d\S*) .*")
_SLOT = re.compile(r"SlotName: (\S+)")
_END = re.compile(r"(?m)^\.\.\.[ \t]*\n")
_KINDS: dict[str, Literal["queued", "started", "left"]] = {
    "000": "queued",
    "004": "queued",  # evicted
    "013": "queued",  # released
    "001": "started",
    "005": "left",
    "009": "left",
}


class JobEvent(NamedTuple):
    kind: Literal["queued", "started", "left"]
    job: str
    moment: datetime
    slot: str | None
    line: str


class EventReader:
    def __init__(self, written: datetime) -> None:
        self.recognised = False
        self._calendar = Calendar(written)
        self._unfinished = ""

    def feed(self, text: str) -> list[JobEvent]:
        *records, self._unfinished = _END.split(self._unfinished + text)
        if len(self._unfinished) > limits.LINE:
            raise NegotopError("the file after --events is not a job event log in the text format")
        events = []
        for record in records:
            if found := _EVENT.search(record):
                self.recognised = True
                kind, moment = _KINDS.get(found[1]), self._calendar.read(found[4])
                if kind and moment:
                    slot = _SLOT.search(record)
                    job = f"{int(found[2])}.{int(found[3])}"
                    events.append(
                        JobEvent(kind, job, moment, slot[1] if slot else None, mask_claims(found[0].rstrip()))
                    )
        return events
