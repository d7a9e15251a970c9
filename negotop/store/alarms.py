"""What a recording's writer knows of the present: that the negotiator is down, say.

No cycle can carry it, since none comes meanwhile, and the next one ends it. The table is made when
it is first needed.
"""

from negotop.model.concluded import Finding
from negotop.store import codec
from negotop.store.database import Database

RENEW_EVERY = 60  # seconds
_BELIEVED_FOR = 10 * RENEW_EVERY  # after that, the writer itself has gone
_SCHEMA = "CREATE TABLE IF NOT EXISTS alarm (as_of REAL, after INTEGER, finding BLOB NOT NULL)"
_NEWEST = "(SELECT max(id) FROM marks)"


def save_alarm(database: Database, alarm: Finding, now: float) -> None:
    with database.transaction():
        database.rows(_SCHEMA)
        database.rows("DELETE FROM alarm")
        database.rows(f"INSERT INTO alarm VALUES (?, {_NEWEST}, ?)", now, codec.pack(alarm))


def load_alarm(database: Database, now: float) -> Finding | None:
    if not database.has_table("alarm"):
        return None
    query = f"SELECT finding FROM alarm WHERE as_of > ? AND after = {_NEWEST}"
    rows = database.rows(query, now - _BELIEVED_FOR)
    with database.errors():
        return codec.unpack(rows[0][0], Finding) if rows else None
