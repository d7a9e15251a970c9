"""The dashboard's own history, in a nameless file."""

from collections.abc import Sequence

from negotop import limits
from negotop.errors import NegotopError
from negotop.model.observed import Cycle
from negotop.store.database import Database
from negotop.store.recording import LOG, Packed, Recording, create

_BYTES_IN_USE = """
    SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""


class Scratch(Recording):
    """Left running for months it must not fill the disk, so old cycles keep only their trends."""

    def __init__(self, most_bytes: float = limits.HISTORY) -> None:
        database = Database("", "the temporary history file")
        create(database, LOG)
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
