"""The service's latest forecasts, each of a few of the jobs that waited then."""

from collections.abc import Sequence

from negotop.model.forecast import Foretold
from negotop.store import codec
from negotop.store.database import Database

_SCHEMA = "CREATE TABLE IF NOT EXISTS forecasts (id INTEGER PRIMARY KEY, record BLOB NOT NULL)"
_KEPT = 100


def save_forecast(database: Database, told: Sequence[Foretold]) -> None:
    """Within a transaction."""
    database.rows(_SCHEMA)
    database.rows("INSERT INTO forecasts (record) VALUES (?)", codec.pack(told))
    database.rows("DELETE FROM forecasts WHERE id <= (SELECT max(id) FROM forecasts) - ?", _KEPT)


def load_forecasts(database: Database) -> list[Foretold]:
    rows = database.rows("SELECT record FROM forecasts") if database.has_table("forecasts") else []
    with database.errors():
        return [each for (record,) in rows for each in codec.unpack(record, list[Foretold])]
