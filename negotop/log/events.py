"""Reads a job event log, as text or as JSON: when jobs were submitted, started and stopped."""

import re
from datetime import datetime

import msgspec

from negotop import limits
from negotop.errors import NegotopError
from negotop.log.header import Calendar
from negotop.log.secrets import mask_claims
from negotop.model.codes import JobChange
from negotop.model.names import schedd_of
from negotop.model.observed import JobEvent

_FIRST_LINE = re.compile(
    r"(?m)^(\d{3}) \((-?\d{1,18})\.(-?\d{1,18})\.-?\d+\) (\S+[ T]\d\d:\d\d:\d\d\S*) (.*)"
)
_SLOT = re.compile(r"SlotName: (\S+)")
_ADDRESS = re.compile(r"<[^>]*>")
_ZONE = re.compile(r"(?:Z|[+-]\d\d:?\d\d)$")
# A line of dots ends an event in text. One in JSON ends with its brace, alone or on its only line.
_END = re.compile(r"(?m)^\.\.\.[ \t]*\n|(?<=^\})[ \t]*\n|(?<=\})\n(?=\{|\Z)(?<!  \}\n)")
_FILE_TRANSFER = 40
_OF_INPUT = (1, 2, 3)  # queued, started and finished
_CHANGES = {
    0: JobChange.SUBMITTED,
    1: JobChange.STARTED,
    4: JobChange.EVICTED,
    5: JobChange.LEFT,
    7: JobChange.EVICTED,  # the shadow failed
    9: JobChange.LEFT,
    12: JobChange.HELD,
    13: JobChange.RELEASED,
    24: JobChange.EVICTED,  # it could not reconnect
}


class _JsonEvent(msgspec.Struct, rename="pascal", omit_defaults=True):
    event_type_number: int
    event_time: str
    cluster: int = -1
    proc: int = -1
    slot_name: str | None = None
    submit_host: str | None = None
    type: int | None = None


class EventReader:
    def __init__(self, written: datetime) -> None:
        self.recognised = False
        self._calendar = Calendar(written)
        self._unfinished = ""

    def feed(self, text: str) -> list[JobEvent]:
        *records, self._unfinished = _END.split(self._unfinished + text)
        if len(self._unfinished) > limits.LINE:
            raise NegotopError("the file after --events is not a job event log")
        return [event for event in map(self._read, records) if event]

    def finish(self) -> list[JobEvent]:
        """The last event may have lost its end in a copy."""
        return self.feed("\n...\n")

    def _read(self, record: str) -> JobEvent | None:
        if record.lstrip().startswith("{"):
            return self._from_json(record)
        found = _FIRST_LINE.search(record)
        if not found:
            return None
        self.recognised = True
        kind, cluster, proc, stamp, words = found.groups()
        change = _change(int(kind), of_input="input files" in words)
        moment = self._moment(stamp)
        if not change or not moment:
            return None
        slot = _SLOT.search(record)
        address = _ADDRESS.search(words) if change is JobChange.SUBMITTED else None
        return JobEvent(
            change=change,
            job=f"{int(cluster)}.{int(proc)}",
            moment=moment,
            slot=slot[1] if slot else None,
            schedd=schedd_of(address[0]) if address else None,
            line=mask_claims(found[0].rstrip()),
        )

    def _from_json(self, record: str) -> JobEvent | None:
        try:
            event = msgspec.json.decode(record, type=_JsonEvent)
        except (msgspec.DecodeError, RecursionError):
            return None
        self.recognised = True
        change = _change(event.event_type_number, of_input=event.type in _OF_INPUT)
        moment = self._moment(event.event_time)
        if not change or not moment:
            return None
        return JobEvent(
            change=change,
            job=f"{event.cluster}.{event.proc}",
            moment=moment,
            slot=event.slot_name,
            schedd=schedd_of(event.submit_host) if event.submit_host else None,
            line=mask_claims(msgspec.json.encode(event).decode()),
        )

    def _moment(self, stamp: str) -> datetime | None:
        moment = self._calendar.read(stamp)
        zone = _ZONE.search(stamp)
        if not moment or not zone:
            return moment
        try:
            return moment.replace(tzinfo=datetime.strptime(zone[0], "%z").tzinfo)
        except ValueError:
            return None


def _change(kind: int, of_input: bool) -> JobChange | None:
    if kind == _FILE_TRANSFER and of_input:
        return JobChange.GETTING_INPUT
    return _CHANGES.get(kind)
