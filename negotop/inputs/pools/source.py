"""What a POOL on the command line may be: a snapshot folder, a collector, or the URL of an
htcondor-restd.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING

from negotop.errors import NegotopError, UsageError
from negotop.inputs.files import is_url
from negotop.inputs.pools.bindings import Collector
from negotop.inputs.pools.directory import Directory
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.inputs.watching import changes_to
from negotop.match.analysis import Analyst
from negotop.model.changes import Outline
from negotop.model.kept import Kept
from negotop.model.observed import Cycle
from negotop.model.runs import NewRuns
from negotop.pool.reading import Reading, is_recent
from negotop.pool.state import Pool

if TYPE_CHECKING:
    from negotop.inputs.web import Web

_HOST = re.compile(r"(?:[A-Za-z0-9][\w.-]*|\[[0-9a-fA-F:]+\])(?::\d{1,5})?(?:\?sock=\w+)?")


def directory_of(name: str | None, web: Callable[[], "Web"]) -> Directory:
    """None is the local pool. Of several collectors, as in `cm1,cm2`, one that answers is used."""
    if name and is_url(name):
        from negotop.inputs.pools.restd import Restd

        return Restd(web(), name)
    if name and Path(name).is_file():
        raise UsageError(
            f"{name} is a file; a pool is a snapshot folder, a recording, a collector's "
            "HOST[:PORT] or a restd's URL"
        )
    if name and not all(_HOST.fullmatch(host.strip()) for host in name.split(",")):
        raise NegotopError(f"there is no folder {name}")
    return Collector(name)


class FixedPool:
    """A pool at one moment.

    It explains why jobs do not match, and lends no figures to any cycle.
    """

    busy = False
    reading: Reading | None = None
    problem: str | None = None
    outline: Outline | None = None
    remembered: Outline | None = None

    def __init__(self, pool: Pool, runs: Sequence[NewRuns] = ()) -> None:
        """`runs` are its recent ones."""
        self.analyst: Analyst | None = Analyst(pool)
        self._runs = runs

    def take_news(self) -> Kept:
        runs, self._runs = self._runs, ()
        return Kept(runs=runs)

    def silent_during(self, since: float, until: float) -> tuple[str, ...]:
        return ()

    def speaks_of(self, cycle: Cycle) -> bool:
        return True

    def ask(self, since: float) -> None:
        """There is nothing newer to be had."""

    def close(self) -> None:
        """Nothing is held open."""


class AskedOnce(FixedPool):
    """The local pool, for a command that ends. It says nothing of cycles long past."""

    def __init__(self, pool: Pool, reading: Reading | None, runs: Sequence[NewRuns]) -> None:
        super().__init__(pool, runs)
        self.reading = reading
        self._now = pool.now

    def speaks_of(self, cycle: Cycle) -> bool:
        return is_recent(cycle, self._now)


class WatchedFolder(FixedPool):
    """A snapshot that is read again when it changes."""

    def __init__(self, folder: Path, negotiator: str | None) -> None:
        self._load = partial(load_snapshot, folder, negotiator)
        super().__init__(self._load())
        self._stop = Event()
        self._thread = Thread(target=self._reload, args=[folder], daemon=True)
        self._thread.start()

    def _reload(self, folder: Path) -> None:
        for _ in changes_to(folder, self._stop):
            try:
                self.analyst, self.problem = Analyst(self._load()), None
            except NegotopError as error:
                self.problem = str(error)

    def close(self) -> None:
        self._stop.set()
        self._thread.join(1)
