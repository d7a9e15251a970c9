"""Several recordings as one, with each cycle once."""

from collections.abc import Sequence
from contextlib import closing

from msgspec.structs import replace

from negotop.errors import UsageError
from negotop.model.observed import Cycle
from negotop.store import index
from negotop.store.database import Database
from negotop.store.files import AnyRecording
from negotop.store.index import Clash, Index


class Merged:
    """They are put in order as if each had been recorded onto those before it."""

    def __init__(self, recordings: Sequence[AnyRecording]) -> None:
        self.name = ", ".join(recording.name for recording in recordings)
        self.source = recordings[0].source
        self._recordings = sorted(filter(len, recordings), key=lambda each: each.mark(0).start)
        for other in recordings:
            if other.source != self.source:
                raise UsageError(
                    f"{recordings[0].name} ({self.source}) and {other.name} ({other.source}) hold "
                    "different runs; name one"
                )
        self._lengths: list[int] = []
        self.refresh()

    def refresh(self) -> None:
        for recording in self._recordings:
            recording.refresh()
        lengths = list(map(len, self._recordings))
        if lengths != self._lengths or not lengths:
            self._lengths = lengths
            self._merge()

    def _merge(self) -> None:
        homes: dict[int | None, tuple[AnyRecording, int]] = {}
        with closing(Database(":memory:", self.name)) as database:
            database.connection.executescript(index.SCHEMA)
            merged = Index(database)
            for place, recording in enumerate(self._recordings):
                merged.begin()
                try:
                    for position in range(len(recording)):
                        homes[merged.admit(recording.mark(position)).id] = (recording, position)
                except Clash as clash:
                    others = ", ".join(each.name for each in self._recordings[:place])
                    raise UsageError(
                        f"{others} and {recording.name} are not of one negotiator: {clash}; name "
                        "the recordings of one"
                    ) from None
            self._cycles = [(*homes[number], merged.mark(number)) for number in merged.ids()]

    def __len__(self) -> int:
        return len(self._cycles)

    def cycle(self, position: int) -> Cycle:
        recording, place, mark = self._cycles[position]
        follows_break = position > 0 and mark.follows_break
        return replace(recording.cycle(place), fold=mark.fold, follows_break=follows_break)

    def close(self) -> None:
        for recording in self._recordings:
            recording.close()
