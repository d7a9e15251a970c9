"""The newest state of a recording's pool: the files of a snapshot, its queue and its outline."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from negotop import limits
from negotop.errors import NegotopError
from negotop.model.changes import Outline
from negotop.model.kept import Ads, PoolFacts, SavedPool
from negotop.model.runs import PastJob
from negotop.store import codec, kinds
from negotop.store.database import Database

_SCHEMA = (
    f"CREATE TABLE IF NOT EXISTS pool (part TEXT PRIMARY KEY, record BLOB NOT NULL); {kinds.SCHEMA}"
)
_FACTS, _QUEUE, _OUTLINE = "/facts", "/queue", "/outline"  # no file has such a name
_GONE = ""  # in place of an attribute's value
_BYTES_OF_AN_ATTRIBUTE = 30
Value = TypeVar("Value")


class NewestPool:
    """Write it within a transaction."""

    def __init__(self, database: Database) -> None:
        self.name = database.name
        self._database = database

    def save(self, pool: SavedPool) -> None:
        self._database.run(_SCHEMA)
        self._database.rows("DELETE FROM pool WHERE part != ?", _OUTLINE)
        self._put(_FACTS, codec.pack(pool.facts))
        self._put(
            _QUEUE, codec.deflate(b"[%b]" % b",".join(kinds.encoded(self._database, pool.queue)))
        )
        for name, part in pool.parts.items():
            self._put(name, codec.pack(part if isinstance(part, str) else list(_differences(part))))

    def save_outline(self, outline: Outline) -> None:
        self._database.run(_SCHEMA)
        self._put(_OUTLINE, codec.pack(outline))

    def _put(self, part: str, record: bytes) -> None:
        self._database.rows("INSERT OR REPLACE INTO pool VALUES (?, ?)", part, record)

    def facts(self) -> PoolFacts | None:
        """None if no pool was saved."""
        return self._get(_FACTS, PoolFacts)

    def outline(self) -> Outline | None:
        return self._get(_OUTLINE, Outline)

    def queue(self) -> list[PastJob]:
        record = self._record(_QUEUE)
        with self._database.errors():
            return kinds.Decoder(self._database).jobs(codec.inflate(record)) if record else []

    def file_names(self) -> list[str]:
        rows = self._database.rows("SELECT part FROM pool WHERE part NOT LIKE '/%'")
        return [str(name) for (name,) in rows]

    def text(self, name: str) -> str:
        return self._get(name, str) or ""

    def differences(self, name: str) -> list[dict[str, str]]:
        """Of each ad in that file from the one before it. `made_whole` gives the ads."""
        return self._get(name, list[dict[str, str]]) or []

    def made_whole(self, differences: list[dict[str, str]]) -> Iterator[dict[str, str]]:
        ad: dict[str, str] = {}
        room = limits.DUMP // _BYTES_OF_AN_ATTRIBUTE
        for changed in differences:
            ad = ad | changed
            if _GONE in changed.values():
                ad = {name: text for name, text in ad.items() if text}
            room -= len(ad)
            if room < 0:
                raise NegotopError(f"{self.name} is damaged: its pool is larger than any real one")
            yield ad

    def _get(self, part: str, kind: type[Value]) -> Value | None:
        record = self._record(part)
        with self._database.errors():
            return codec.unpack(record, kind) if record else None

    def _record(self, part: str) -> bytes | None:
        query = "SELECT record FROM pool WHERE part = ?"
        rows = self._database.rows(query, part) if self._database.has_table("pool") else []
        return rows[0][0] if rows else None


def _differences(ads: Ads) -> Iterator[dict[str, str]]:
    """Neighbours are of one cluster or one machine, so they differ in few attributes."""
    before: Mapping[str, str] = {}
    for ad in ads:
        changed = {name: text for name, text in ad.items() if before.get(name) != text}
        yield changed | dict.fromkeys(before.keys() - ad.keys(), _GONE)
        before = ad
