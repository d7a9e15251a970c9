"""Reads what `negotop usage` was given, and adds it up over any part of its time."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from datetime import datetime, timedelta
from functools import cached_property
from math import inf
from pathlib import Path

from msgspec.structs import replace

from negotop.commands.commentary import Commentary
from negotop.commands.histories import Past
from negotop.commands.inputs import Inputs
from negotop.commands.options import InputOptions
from negotop.commands.periods import period
from negotop.errors import NegotopError, UsageError
from negotop.inputs.pools.past import WEEK
from negotop.model.names import WHOLE_POOL
from negotop.model.page import SeenChanges
from negotop.model.usage import WHOLE, Usage
from negotop.output.progress import Progress
from negotop.past.history import JobHistory
from negotop.past.job_events import date_by_events
from negotop.past.usage import HistoryUsage, Span, TotalsOf, periods, usage_of_cycles
from negotop.pipeline.history import History
from negotop.pipeline.messages import Mode, Status
from negotop.pipeline.recorded_pool import pool_without_jobs
from negotop.pipeline.route import Route
from negotop.pool.state import Pool
from negotop.readable import stamp
from negotop.store.files import is_recording
from negotop.store.recording import Recording

_REPLAYED = Status(mode=Mode.REPLAY, source="")
_WIDENED = "past its --keep the recording has whole hours only, so the period is widened to them"


class UsageOptions(InputOptions, frozen=True, kw_only=True):
    histories: list[str]
    since: str | None
    until: str | None


class Reading:
    def __init__(self, options: UsageOptions, in_detail: bool = False) -> None:
        """`in_detail` keeps what each job asked for, which takes more time and memory."""
        self._options = options
        self._inputs = inputs = Inputs(options)
        self._is_whole = True  # it has all that the input does, and not only the period
        self.cycles = _cycles(inputs) if options.inputs else _services_cycles(inputs, options)
        self._named_pool, self.history = self._jobs(in_detail)
        if self.history and self.cycles and self.cycles.is_simulated:
            raise UsageError(
                "that recording is of a simulation, and cannot be added to a real history"
            )
        is_live = self._named_pool is not None and _is_live(inputs, options)
        self._extent = _extent(self.cycles, self.history)
        self._ask_for(_period(options, self._extent, is_live))

    @cached_property
    def pool(self) -> Pool | None:
        """The one that was named or asked, or else the recording's own."""
        if self._named_pool:
            return self._named_pool
        recording = self._inputs.recording_again()
        return None if recording is None else pool_without_jobs(recording)

    def usage(self, by: str | None = None) -> Usage:
        """Of its period."""
        usage = self.usage_in(periods(*self.period, by))
        if self.period != self._asked:
            usage = replace(usage, remarks=[*usage.remarks, _WIDENED])
        return usage

    def usage_in(self, spans: Sequence[Span]) -> Usage:
        cycles = self.cycles
        totals = cycles.totals if cycles else None
        if self.history:
            reckoner = HistoryUsage(spans, self.history, lambda: self.pool, totals, self._policies)
            usage = reckoner.usage()
        else:
            assert totals
            usage = usage_of_cycles(spans, totals)
        return replace(usage, simulated=bool(cycles and cycles.is_simulated))

    def before(self) -> "Reading | None":
        """Of the period just before, which is as long. None if the input has nothing of that."""
        since, until = self.period
        if since <= self._extent[0]:
            return None
        first = datetime.fromtimestamp(2 * since.timestamp() - until.timestamp())
        if not self._is_whole:
            return Reading(replace(self._options, since=stamp(first), until=stamp(since)))
        earlier = copy(self)
        earlier._ask_for((first, since))
        return earlier

    def changes(self) -> SeenChanges | None:
        """In its period. None if the pool was not followed then, so none could be seen."""
        cycles, (since, until) = self.cycles, self.period
        recording = self._inputs.recording_again() or self._inputs.pools.service
        was_followed = recording is not None and recording.pool.outline() is not None
        if not cycles or not cycles.extent or not (was_followed or cycles.changed):
            return None
        first = max(since, cycles.point(0).start or since)  # earlier ones were past its --keep
        last = min(until, cycles.extent[1])
        if last <= first:
            return None
        dated = (cycles.changes_until(position)[0] for position in cycles.changed)
        return SeenChanges(
            dated=[(moment, own) for moment, own in dated if moment and first <= moment <= last],
            part=(first, last) if last - first < WHOLE * (until - since) else None,
        )

    def _ask_for(self, span: Span) -> None:
        self._asked = span
        self.period: Span = self.cycles.widened(*span) if self.cycles else span

    @cached_property
    def _policies(self) -> TotalsOf | None:
        return None if self.cycles else _local_log(self._inputs, self._options)

    def _jobs(self, in_detail: bool) -> tuple[Pool | None, JobHistory | None]:
        """The local pool is asked unbidden only for its own history: a file may be another's."""
        inputs, options = self._inputs, self._options
        recordings = [name for name in options.inputs if is_recording(Path(name))]
        if options.inputs and not options.histories and not recordings:
            return None, None
        if not (options.inputs or options.histories or inputs.asks_pool):
            raise UsageError("name a recording, a job history (--history) or a pool (--pool)")
        is_live = _is_live(inputs, options)
        past = Past(inputs.pools, [*options.histories, *recordings], options.since)
        if not past.may_exist and recordings:
            return None, None
        self._is_whole = past.is_read_whole
        has_a_pool = bool(options.pool) or is_live
        reach = WEEK if is_live else None
        if in_detail:
            pool, history = past.in_detail(has_a_pool, reach)
        else:
            pool = inputs.pools.now(grouped=False) if has_a_pool else None
            history = past.for_usage(pool, reach)
        if not history and not recordings:
            raise NegotopError("that pool has no job history; give one with --history")
        events = inputs.event_log(follow=False)
        if history and events:
            date_by_events(history, events.all_so_far())
        return pool, history


def _is_live(inputs: Inputs, options: UsageOptions) -> bool:
    return not (options.inputs or options.histories or inputs.pools.is_saved)


def _extent(cycles: History | None, history: JobHistory | None) -> Span:
    ends = list(cycles.extent or ()) if cycles else []
    extent = history.extent if history else None
    if not ends and not extent:
        raise NegotopError("there is no cycle with a date in that input")
    first, last = map(datetime.fromtimestamp, extent) if extent else ends
    return min([first, *ends]), max([last, *ends])


def _period(options: UsageOptions, extent: Span, is_live: bool) -> Span:
    earliest, latest = extent
    since, until = period(options.since, options.until, latest)
    if not since:
        since = max(earliest, latest - timedelta(seconds=WEEK)) if is_live else earliest
    until = until or latest
    if until <= since or until <= earliest or since >= latest:
        covered = f"{stamp(earliest)} to {stamp(latest)}"
        raise NegotopError(f"there is nothing to add up in that period; the input covers {covered}")
    return since, until


def _cycles(inputs: Inputs) -> History:
    recording = inputs.recording
    has_the_figures = (
        isinstance(recording, Recording) and len(recording) and recording.sample(0, WHOLE_POOL)
    )
    if isinstance(recording, Recording) and has_the_figures:
        return History(_REPLAYED, lambda: recording)
    cycles = History.temporary(_REPLAYED, most_bytes=inf)
    with Progress() as progress:
        source = inputs.source(None, follow=False)
        Route(source, [Commentary(progress, tells_alarms=False), cycles.take]).run()
    return cycles


def _services_cycles(inputs: Inputs, options: UsageOptions) -> History | None:
    recording = inputs.pools.service if _is_live(inputs, options) else None
    return None if recording is None else History(_REPLAYED, lambda: recording)


def _local_log(inputs: Inputs, options: UsageOptions) -> TotalsOf | None:
    """It has the quotas of the time, as far back as it goes."""
    if options.pool or not _is_live(inputs, options) or not inputs.logs:
        return None
    with suppress(NegotopError):
        return _cycles(inputs).totals
    return None
