"""Takes a followed pool's runs and changes into its cycles, and passes them on to be recorded."""

from typing import Protocol

from msgspec.structs import replace

from negotop.diagnose.changes import ChangeWatch
from negotop.diagnose.symptoms.recent_runs import RecentRuns
from negotop.model.changes import Outline
from negotop.model.kept import Kept
from negotop.model.observed import Cycle
from negotop.moments import epoch_seconds


class HasAPast(Protocol):
    outline: Outline | None  # of the last survey
    remembered: Outline | None  # by the recording, from before

    def take_news(self) -> Kept:
        """What has come since it was last called."""

    def silent_during(self, since: float, until: float) -> tuple[str, ...]:
        """The schedds that did not answer then."""


class PoolPast:
    def __init__(self, pool: HasAPast | None) -> None:
        self.runs = RecentRuns()
        self._pool = pool
        self._watch = ChangeWatch(pool.remembered if pool else None)
        self._compared: Outline | None = None
        self._kept = Kept()

    def catch_up(self) -> None:
        news = self._pool.take_news() if self._pool else Kept()
        for each in news.runs:
            self.runs.add(each)
        if news.pool:
            news = replace(news, outline=self._watch.known)
        self._kept = self._kept.followed_by(news)

    def with_changes(self, cycle: Cycle) -> Cycle:
        """For a cycle that has just happened, and will not come again."""
        outline = self._pool.outline if self._pool else None
        if not outline or outline is self._compared:
            return cycle
        is_the_first = self._watch.known is None
        self._compared = outline
        changes = self._watch.changes_in(outline)
        if changes or is_the_first:
            self._kept = replace(self._kept, outline=self._watch.known)
        return replace(cycle, changes=changes)

    def with_silences(self, cycle: Cycle) -> Cycle:
        began = epoch_seconds(cycle.start)
        if not (self._pool and began and cycle.duration):
            return cycle
        return replace(
            cycle, silent_schedds=self._pool.silent_during(began, began + cycle.duration)
        )

    def take_kept(self) -> Kept:
        kept, self._kept = self._kept, Kept()
        return kept
