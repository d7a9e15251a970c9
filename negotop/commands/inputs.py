"""Opens the logs and recordings that the command line names, the same way for every command."""

from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from negotop.commands.options import InputOptions
from negotop.commands.pools import Pools
from negotop.commands.recording import recorder_for
from negotop.commands.service_recording import is_growing
from negotop.errors import NegotopError, UsageError
from negotop.inputs.files import is_url
from negotop.inputs.job_events import EventLog
from negotop.inputs.logs import Log
from negotop.inputs.negotiators import Wanted, of_one_negotiator
from negotop.inputs.opening import Reach, open_log
from negotop.output.progress import complain
from negotop.pipeline.messages import Source
from negotop.pipeline.recorder import Recorder
from negotop.pipeline.sources.enricher import Enricher, PoolSource
from negotop.pipeline.sources.job_starts import JobStarts
from negotop.pipeline.sources.log import LogSource
from negotop.pipeline.sources.recorded import RecordedSource
from negotop.readable import stamp
from negotop.store.files import AnyRecording, is_recording, open_recording
from negotop.store.merging import Merged
from negotop.store.recording import LOG, Recording

Options = TypeVar("Options", bound=InputOptions)


class Inputs:
    def __init__(self, options: InputOptions, awaits_log: bool = False) -> None:
        self.named = options.inputs
        self.pools = Pools(options, options.inputs, options.events)
        self._options = options
        self._awaits_log = awaits_log
        self._recorder: Recorder | None = None

    @cached_property
    def logs(self) -> list[str]:
        if self.named:
            return self.named
        local = self.pools.local
        log = local.log or (local.coming_log if self._awaits_log else None)
        return [str(log)] if log else []

    @cached_property
    def recording(self) -> AnyRecording | Merged | None:
        if len(self.named) > 1 and self._recordings:
            return Merged(self._recordings)
        return next(iter(self._recordings), None)

    def recording_again(self) -> Recording | None:
        """If that is one file of this format. A source closes the one that it has read."""
        is_one = isinstance(self.recording, Recording)
        again = open_recording(Path(self._recordings[0].name)) if is_one else None
        return again if isinstance(again, Recording) else None

    @cached_property
    def _recordings(self) -> list[AnyRecording]:
        names = [name for name in self.named if not is_url(name) and is_recording(Path(name))]
        if not names:
            return []
        if len(names) < len(self.named):
            raise UsageError(
                "give recordings or logs, not both; `--record` can add logs to a recording"
            )
        recordings = {name: open_recording(Path(name)) for name in names}
        negotiators = {name: _negotiator_of(each) for name, each in recordings.items()}
        return [recordings[name] for name in of_one_negotiator(negotiators, self._wanted)]

    @property
    def asks_pool(self) -> bool:
        """The local pool is asked unbidden only about the local log: another may not be its own."""
        if self._options.pool:
            return True
        return not self.named and not self._options.no_pool and self.pools.local.installed

    @property
    def _wanted(self) -> Wanted | None:
        name = self._options.negotiator
        return Wanted(name, self.asks_pool) if name else None

    def pool_source(self, follow: bool) -> PoolSource | None:
        if follow:
            return self._followed_pool()
        try:
            return self.pool_now()
        except NegotopError as error:
            if self._options.pool:
                raise
            complain(f"{error}; going by the log alone")
            return None

    def pool_now(self) -> PoolSource | None:
        if not self.asks_pool:
            return None
        from negotop.inputs.pools.accounts import Accounts, shown_settings
        from negotop.inputs.pools.source import AskedOnce, FixedPool

        pool = self.pools.now()
        runs = self.pools.recent_runs()
        if self._options.pool:
            return FixedPool(pool, runs)
        reading, _ = Accounts(self.pools.survey(grouped=True)).read(shown_settings(pool.config))
        return AskedOnce(pool, reading, runs)

    def _followed_pool(self) -> PoolSource | None:
        if not self.asks_pool:
            return None
        from negotop.inputs.pools.source import FixedPool, WatchedFolder
        from negotop.inputs.pools.watcher import LivePool

        if self.pools.folder:
            return WatchedFolder(self.pools.folder, self._options.negotiator)
        if self.pools.is_saved:
            return FixedPool(self.pools.now())
        resumption = self._recorder.resumption() if self._recorder else None
        return LivePool(self.pools.survey(grouped=True), resumption)

    def recorder(
        self, name: str | None, keep: str | None, is_service: bool = False
    ) -> Recorder | None:
        """Ask for it before the pool, which then gives it the runs from where it left off."""
        if not name or self.recording is None:
            self._recorder = recorder_for(name, LOG, keep, is_service)
            return self._recorder
        if Path(name).exists() and any(map(Path(name).samefile, self.named)):
            raise UsageError(f"{name} is being read, so it cannot be recorded to")
        return recorder_for(name, self.recording.source, keep)

    def source(
        self,
        pool: PoolSource | None,
        *,
        follow: bool,
        for_screen: bool = False,
        recorded_until: datetime | None = None,
        since: datetime | None = None,
    ) -> Source:
        """Opens everything now, so that a mistake is reported before any screen appears.

        A recording's cycles before `since` are passed over, but for its last.
        """
        if self.recording is not None:
            self._mention_pruning()
            recording = self.recording
            first = (
                recording.first_since(since) if since and isinstance(recording, Recording) else 0
            )
            return RecordedSource(recording, Enricher(pool, self._starts(follow)), follow, first)
        if not self.logs:
            return _without_a_log(pool)
        reach = Reach(
            follow=follow,
            history=not self.named or (follow and for_screen),
            back_to=recorded_until if follow else None,
        )
        return LogSource(
            self._open(reach),
            pool,
            self._starts(follow),
            follow=follow,
            with_recent=for_screen,
            is_current=follow or not self.named,
        )

    def followed(self, reach: Reach) -> Source:
        """The log as it grows, with its pool, which is left in peace until the log is open."""
        if not self.logs:
            return _without_a_log(self._followed_pool())
        with ExitStack() as on_failure:
            log = on_failure.enter_context(closing(self._open(reach)))
            starts, pool = self._starts(follow=True), self._followed_pool()
            on_failure.pop_all()
        return LogSource(log, pool, starts, follow=True, with_recent=False, is_current=True)

    def current(self, pool: PoolSource | None, reach: Reach) -> Source:
        """The log up to now, which the negotiator should be writing to."""
        log, starts = self._open(reach), self._starts(follow=False)
        return LogSource(log, pool, starts, follow=False, with_recent=False, is_current=True)

    def _open(self, reach: Reach) -> Log:
        return open_log(self.logs, replace(reach, negotiator=self._wanted), self.pools.web)

    def _mention_pruning(self) -> None:
        for recording in self._recordings:
            pruned = recording.pruned() if isinstance(recording, Recording) else None
            if pruned:
                complain(
                    f"the cycles before {stamp(pruned[1])} were past --keep, and are left out; "
                    f"`negotop usage {recording.name}` has their totals"
                )

    def event_log(self, follow: bool) -> EventLog | None:
        name = self._options.events
        return EventLog.named(name, follow, self.pools.web) if name else None

    def _starts(self, follow: bool) -> JobStarts | None:
        events = self.event_log(follow)
        return JobStarts(events) if events else None


def with_the_services_recording(options: Options) -> Options:
    """In place of the local log and pool, if nothing is named and the service is recording them."""
    if options.inputs or options.events or options.no_pool:
        return options
    recording = Pools(options).service
    if recording is None or not is_growing(recording):
        return options
    recording.close()
    return structs.replace(options, inputs=[recording.name])


def _negotiator_of(recording: AnyRecording) -> str | None:
    return recording.mark(len(recording) - 1).negotiator if len(recording) else None


def _without_a_log(pool: PoolSource | None) -> Source:
    from negotop.inputs.pools.watcher import LivePool
    from negotop.pipeline.sources.collector import CollectorSource

    if isinstance(pool, LivePool):
        return CollectorSource(pool)
    raise NegotopError(
        "this machine has no NegotiatorLog; name one, or follow a pool with `negotop --pool HOST`"
    )
