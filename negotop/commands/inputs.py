"""Opens what the command line names, the same way for every command."""

from argparse import Namespace
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from negotop.errors import NegotopError, UsageError
from negotop.inputs.logs import is_url, open_log
from negotop.inputs.pools.local import Local, find_local
from negotop.inputs.streams.tail import FileStream
from negotop.output.progress import Progress
from negotop.pipeline.enrich import JobEvents, PoolSource
from negotop.pipeline.feed import LogFeed
from negotop.pipeline.history import Update
from negotop.pipeline.replay import recorded_updates
from negotop.store.recording import LOG, Recording, is_recording

if TYPE_CHECKING:
    from negotop.inputs.pools.survey import Survey
    from negotop.inputs.web import Web
    from negotop.pool.state import Pool


class Inputs:
    def __init__(self, arguments: Namespace) -> None:
        self._arguments = arguments
        self.named: list[str] = getattr(arguments, "inputs", [])
        self.web = cache(self._open_web)

    def _open_web(self) -> "Web":
        from negotop.inputs.web import Web

        given = [*self.named, getattr(self._arguments, "target", ""), self._arguments.pool or ""]
        return Web(next(filter(is_url, given)))

    @cached_property
    def local(self) -> Local:
        return find_local()

    @cached_property
    def logs(self) -> list[str]:
        return self.named or ([str(self.local.log)] if self.local.log else [])

    @cached_property
    def recordings(self) -> list[Recording]:
        paths = [Path(name) for name in self.named if not is_url(name) and is_recording(Path(name))]
        if paths and len(paths) < len(self.named):
            raise UsageError("give recordings or logs, not both; `--record` can add logs to a recording")
        return [Recording.open(path) for path in paths]

    @property
    def asks_pool(self) -> bool:
        """The local pool is asked unbidden only about the local log: a named one may be another pool's."""
        return bool(self._arguments.pool or (not self.named and not self._arguments.no_pool and self.local.installed))

    @property
    def pool_folder(self) -> Path | None:
        pool = self._arguments.pool
        return Path(pool) if pool and Path(pool).is_dir() else None

    def survey(self, name: str | None, grouped: bool, also: str | None = None) -> "Survey":
        from negotop.inputs.pools.source import directory_of
        from negotop.inputs.pools.survey import Survey

        host = self.local.host if not self.named and name is None else None
        return Survey(directory_of(name, self.web), self._arguments.negotiator, host, grouped, also)

    def fetch(self, name: str | None, grouped: bool, also: str | None = None, quietly: bool = False) -> "Pool":
        survey, progress = self.survey(name, grouped, also), Progress(float("inf") if quietly else 0)
        survey.progress = progress.say
        try:
            return survey.take().pool(survey.directory.name)
        finally:
            progress.clear()

    def pool_now(self, grouped: bool = True, also: str | None = None, quietly: bool = False) -> "Pool":
        from negotop.inputs.pools.snapshot import load_snapshot

        return (
            load_snapshot(self.pool_folder)
            if self.pool_folder
            else self.fetch(self._arguments.pool, grouped, also, quietly)
        )

    def pool_source(self, follow: bool) -> PoolSource | None:
        if not (self.asks_pool if follow else self._arguments.pool):
            return None
        from negotop.inputs.pools.source import FixedPool, WatchedFolder
        from negotop.inputs.pools.watcher import LivePool

        if not follow:
            return FixedPool(self.pool_now())
        return (
            WatchedFolder(self.pool_folder) if self.pool_folder else LivePool(self.survey(self._arguments.pool, True))
        )

    def events(self, follow: bool) -> JobEvents | None:
        return JobEvents(FileStream([Path(self._arguments.events)], follow)) if self._arguments.events else None

    def updates(self, stop: Event, pool: PoolSource | None, follow: bool, for_screen: bool = False) -> Iterator[Update]:
        """Opens everything now, so that a mistake is reported before any screen appears."""
        if self.recordings:
            return recorded_updates(self.recordings, pool, self.events(follow), follow, stop)
        if self.logs:
            history = not self.named or (follow and for_screen)
            log = open_log(self.logs, follow, history, self.web)
            return LogFeed(log, pool, self.events(follow), follow).updates(stop, with_recent=for_screen)
        if follow and pool and pool.is_live:
            from negotop.inputs.pools.watcher import LivePool
            from negotop.inputs.pools.without_log import collector_updates

            assert isinstance(pool, LivePool)
            return collector_updates(pool, stop)
        raise NegotopError("this machine has no NegotiatorLog; name one, or follow a pool with `negotop --pool HOST`")

    def recorder(self, source: str | None = None) -> Recording | None:
        if not self._arguments.record:
            return None
        path = Path(self._arguments.record)
        if self.recordings:
            source = self.recordings[0].source
            if path.exists() and any(map(path.samefile, self.named)):
                raise UsageError(f"{path} is being read, so it cannot be recorded to")
        return Recording.to_write(path, source or LOG)
