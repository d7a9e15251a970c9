"""Each cycle's changes, kept apart so that they are quick to find and outlast --keep."""

from collections.abc import Sequence

from negotop.model.changes import Change
from negotop.store import codec
from negotop.store.database import Database

_SCHEMA = "CREATE TABLE IF NOT EXISTS changes (id INTEGER PRIMARY KEY, record BLOB NOT NULL)"


def save_changes(database: Database, cycle_id: int, changes: Sequence[Change]) -> None:
    database.rows(_SCHEMA)
    database.rows("INSERT OR REPLACE INTO changes VALUES (?, ?)", cycle_id, codec.pack(changes))


def ids_with_changes(database: Database) -> set[int]:
    rows = database.rows("SELECT id FROM changes") if database.has_table("changes") else []
    return {number for (number,) in rows}


def load_changes(database: Database, cycle_id: int) -> tuple[Change, ...]:
    record = database.value("SELECT record FROM changes WHERE id = ?", cycle_id)
    with database.errors():
        return codec.unpack(record, tuple[Change, ...])
