"""Past jobs as JSON, in which each names its kind by a number. The kinds have a table."""

from collections.abc import Sequence
from hashlib import blake2b

import msgspec
from msgspec.structs import replace

from negotop.model.runs import JobKind, PastJob
from negotop.store.database import Database

SCHEMA = """
CREATE TABLE IF NOT EXISTS kinds (
    id INTEGER PRIMARY KEY, -- a digest of the record
    last_used INTEGER NOT NULL,
    record TEXT NOT NULL
)"""
_KEEP = """
    INSERT INTO kinds VALUES (?, ?, ?)
    ON CONFLICT DO UPDATE SET last_used = max(last_used, excluded.last_used)"""
_DIGEST = 6  # bytes


class _Stored(PastJob):
    kind: int  # type: ignore[assignment]


def encoded(database: Database, jobs: Sequence[PastJob]) -> list[bytes]:
    """Their kinds are stored."""
    last_used = max((job.left for job in jobs), default=0)
    numbers: dict[int, int] = {}  # by the identity of the kind
    for job in jobs:
        if id(job.kind) not in numbers:
            record = msgspec.json.encode(job.kind, order="sorted")
            number = int.from_bytes(blake2b(record, digest_size=_DIGEST).digest())
            numbers[id(job.kind)] = number
            database.rows(_KEEP, number, last_used, record.decode())
    return [msgspec.json.encode(replace(job, kind=numbers[id(job.kind)])) for job in jobs]


def drop_unused_since(database: Database, moment: int) -> None:
    if database.has_table("kinds"):
        database.rows("DELETE FROM kinds WHERE last_used < ?", moment)


class Decoder:
    """Jobs that it decodes share their kinds."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._kinds: dict[int, JobKind] = {}

    def jobs(self, text: bytes | str) -> list[PastJob]:
        """Of a JSON list."""
        with self._database.errors():
            jobs = msgspec.json.decode(text, type=list[_Stored])
            kinds = self._kinds
            for job in jobs:
                job.kind = kinds.get(job.kind) or self._read(job.kind)  # type: ignore[assignment]
        return list(jobs)

    def _read(self, number: int) -> JobKind:
        record = self._database.value("SELECT record FROM kinds WHERE id = ?", number)
        kind = self._kinds[number] = msgspec.json.decode(record, type=JobKind)
        return kind
