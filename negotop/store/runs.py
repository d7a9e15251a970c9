"""The jobs of a recording, each once, with the times for which none is missing."""

from collections import defaultdict
from collections.abc import Iterator

from negotop.model.runs import LATEST, Bookmark, NewRuns, PastJob
from negotop.model.usage import Period
from negotop.past.merging import merged
from negotop.store import codec, kinds
from negotop.store.database import Database

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS jobs (
    cluster INTEGER NOT NULL,
    proc INTEGER NOT NULL,
    last_seen INTEGER NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS by_id ON jobs (cluster, proc);
CREATE INDEX IF NOT EXISTS by_time ON jobs (last_seen);
CREATE TABLE IF NOT EXISTS coverage (schedd TEXT NOT NULL, since INTEGER, until INTEGER);
CREATE TABLE IF NOT EXISTS bookmarks (schedd TEXT PRIMARY KEY, record BLOB NOT NULL);
{kinds.SCHEMA}
"""
_AS_A_LIST = "SELECT '[' || ifnull(group_concat(record), '') || ']' FROM jobs WHERE {}"
_AT_ONCE = 3600  # seconds' worth of jobs in one string


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._decoder = kinds.Decoder(database)

    def __bool__(self) -> bool:
        return self._database.has_table("jobs")

    def add(self, news: NewRuns) -> None:
        """Within a transaction, so that the bookmark never passes a job that was not stored."""
        database = self._database
        database.run(_SCHEMA)
        decoder = kinds.Decoder(database)  # one that lasted would grow for months
        jobs: dict[int, PastJob] = {}
        for job in news.jobs:
            earlier = jobs.get(job.serial) or self._take_out(job, decoder)
            jobs[job.serial] = merged(earlier, job) if earlier else job
        records = kinds.encoded(database, list(jobs.values()))
        rows = (
            (job.cluster, job.proc, job.left, record.decode())
            for job, record in zip(jobs.values(), records, strict=True)
        )
        database.connection.executemany("INSERT INTO jobs VALUES (?, ?, ?, ?)", rows)
        for since, until in news.covers:
            self._cover(news.schedd, since, until)
        if news.bookmark:
            query = "INSERT OR REPLACE INTO bookmarks VALUES (?, ?)"
            database.rows(query, news.schedd, codec.pack(news.bookmark))

    def _take_out(self, job: PastJob, decoder: kinds.Decoder) -> PastJob | None:
        connection = self._database.connection
        query = "SELECT rowid, record FROM jobs WHERE cluster = ? AND proc = ?"
        for row, record in connection.execute(query, (job.cluster, job.proc)).fetchall():
            [stored] = decoder.jobs(f"[{record}]")
            if (stored.schedd, stored.submitted) == (job.schedd, job.submitted):
                connection.execute("DELETE FROM jobs WHERE rowid = ?", (row,))
                return stored
        return None

    def _cover(self, schedd: str, since: int, until: int) -> None:
        touching = "FROM coverage WHERE schedd = ? AND until >= ? AND since <= ?"
        values = (schedd, since, until)
        periods = [(since, until), *self._database.rows(f"SELECT since, until {touching}", *values)]
        self._database.rows(f"DELETE {touching}", *values)
        sinces, untils = zip(*periods, strict=True)
        self._database.rows(
            "INSERT INTO coverage VALUES (?, ?, ?)", schedd, min(sinces), max(untils)
        )

    def drop_before(self, moment: int) -> None:
        """Within a transaction."""
        if self:
            self._database.rows("DELETE FROM jobs WHERE last_seen < ?", moment)
            self._database.rows("DELETE FROM coverage WHERE until < ?", moment)
            self._database.rows("UPDATE coverage SET since = ?1 WHERE since < ?1", moment)

    def bookmarks(self) -> dict[str, Bookmark]:
        rows = self._database.rows("SELECT schedd, record FROM bookmarks") if self else []
        with self._database.errors():
            return {str(schedd): codec.unpack(record, Bookmark) for schedd, record in rows}

    def coverage(self) -> dict[str, list[Period]]:
        query = """
            SELECT schedd, since, until FROM coverage
            WHERE since >= 0 AND until < ? ORDER BY since"""
        periods: defaultdict[str, list[Period]] = defaultdict(list)
        with self._database.errors():
            for schedd, since, until in self._database.rows(query, LATEST) if self else ():
                periods[str(schedd)].append((int(since), int(until)))
        return dict(periods)

    def seen_since(self, moment: float) -> Iterator[list[PastJob]]:
        """In several lists. Read them within `Database.reading`, or a job may move between two."""
        following = "SELECT min(last_seen) FROM jobs WHERE last_seen >= ?"
        first = self._database.value(following, moment) if self else None
        while first is not None:
            with self._database.errors():
                end = int(first) + _AT_ONCE
            yield self._where("last_seen >= ? AND last_seen < ?", first, end)
            first = self._database.value(following, end)

    def of_cluster(self, cluster: int, proc: int | None) -> list[PastJob]:
        if not self:
            return []
        if proc is None:
            return self._where("cluster = ?", cluster)
        return self._where("cluster = ? AND proc = ?", cluster, proc)

    def _where(self, condition: str, *values: object) -> list[PastJob]:
        return self._decoder.jobs(self._database.value(_AS_A_LIST.format(condition), *values))
