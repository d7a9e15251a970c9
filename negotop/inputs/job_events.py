"""A job event log, from a file or a URL."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from negotop.errors import NegotopError
from negotop.inputs.files import is_url
from negotop.inputs.streams.stream import Stream
from negotop.inputs.streams.tail import FileStream, Part
from negotop.log.events import EventReader
from negotop.model.observed import JobEvent

if TYPE_CHECKING:
    from negotop.inputs.web import Web

_FIRST_EVENT = 4000  # bytes


class EventLog:
    def __init__(self, open_stream: Callable[[bool], Stream], follow: bool) -> None:
        self._open_stream = open_stream
        self._stream = open_stream(follow)
        self._reader = EventReader(datetime.fromtimestamp(self._stream.written or time.time()))

    @classmethod
    def named(cls, name: str, follow: bool, web: Callable[[], "Web"]) -> "EventLog":
        if not is_url(name):
            return cls(partial(FileStream, [Part(Path(name))]), follow)
        from negotop.inputs.streams.http import HttpStream

        return cls(partial(HttpStream, web(), name), follow)

    @property
    def ended(self) -> bool:
        return self._stream.ended

    def read(self) -> list[JobEvent]:
        """The next events, or none if there are none for now."""
        for text in self._stream.pieces():
            events = self._reader.feed(text)
            if events:
                return events
        events = self._reader.finish() if self.ended else []
        if not self._reader.recognised and (self.ended or self._stream.done > _FIRST_EVENT):
            raise NegotopError(f"{self._stream.name} holds no job events, as text or as JSON")
        return events

    def all_so_far(self) -> Iterator[JobEvent]:
        """From the start, without disturbing `read`."""
        with closing(EventLog(self._open_stream, follow=False)) as again:
            for events in iter(again.read, []):
                yield from events

    def close(self) -> None:
        self._stream.close()
