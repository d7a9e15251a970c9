"""The dashboard's own history, in a nameless file."""

import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from negotop import limits
from negotop.errors import NegotopError
from negotop.model.observed import Cycle
from negotop.store.database import Database, Unavailable
from negotop.store.recording import LOG, Packed, Recording, create

_NAME = "the temporary history file"
_IN_MEMORY = 32 * limits.MB
_BYTES_IN_USE = """
    SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""


class Scratch(Recording):
    """Left running for months it must not fill the disk, so old cycles keep only their trends."""

    def __init__(self, most_bytes: float = limits.HISTORY) -> None:
        try:
            database = _nameless_file()
        except (OSError, Unavailable):  # a recording must not wait on room for this
            database = Database(":memory:", _NAME)
            create(database, LOG)
            most_bytes = _IN_MEMORY
        super().__init__(database)
        self._most_bytes = most_bytes
        self._dropped = 0  # the cycles before this position

    def append(self, cycles: Sequence[Packed]) -> None:
        super().append(cycles)
        while cycles and self._dropped < len(self) - 1:
            if self._database.value(_BYTES_IN_USE) <= self._most_bytes:
                break
            oldest = self._ids[self._dropped]
            self._dropped += 1
            self._database.rows("DELETE FROM cycles WHERE id = ?", oldest)
            self._series.remove(oldest)

    def cycle(self, position: int) -> Cycle:
        if position < self._dropped:
            size = f"{self._most_bytes // limits.MB:,} MB"
            raise NegotopError(
                f"this cycle was dropped to keep the history within {size}; --record keeps them all"
            )
        return super().cycle(position)


def _nameless_file() -> Database:
    """SQLite's own put off their writes, so that on a full disk it is the reads that fail."""
    place = os.environ.get("TMPDIR") or "/var/tmp"  # /tmp is often memory
    with TemporaryDirectory(dir=place, ignore_cleanup_errors=True) as folder:
        database = Database(Path(folder, "history").resolve().as_uri(), _NAME)
        for setting in ("journal_mode = memory", "synchronous = off", "locking_mode = exclusive"):
            database.rows(f"PRAGMA {setting}")
        create(database, LOG)
        return database
