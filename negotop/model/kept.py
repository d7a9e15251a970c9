"""What a recording keeps of a followed pool, besides its cycles."""

from collections.abc import Mapping, Sequence

from negotop.model.changes import Outline
from negotop.model.forecast import Foretold
from negotop.model.record import Record
from negotop.model.runs import Bookmark, Moment, NewRuns, PastJob

Ads = Sequence[Mapping[str, str]]
Parts = Mapping[str, Ads | str]  # a snapshot's files, by name


class PoolFacts(Record, frozen=True, kw_only=True):
    """The little about a saved pool that is wanted without its ads."""

    taken: Moment
    schedds: list[str]  # that the collector listed
    unread: list[str]  # those of them whose queues it lacks
    guests: dict[str, list[str]]  # by a schedd that flocks here: what its jobs call this pool
    spelling: dict[str, str]  # of attribute names


class SavedPool(Record, frozen=True, kw_only=True):
    facts: PoolFacts
    parts: Parts
    queue: list[PastJob]


class Kept(Record, frozen=True, kw_only=True):
    """What is new since the last. A pool and an outline each replace the one before."""

    runs: Sequence[NewRuns] = ()
    pool: SavedPool | None = None
    outline: Outline | None = None
    forecast: Sequence[Foretold] = ()

    def __bool__(self) -> bool:
        return bool(self.runs or self.pool or self.outline or self.forecast)

    def followed_by(self, later: "Kept") -> "Kept":
        return Kept(
            runs=[*self.runs, *later.runs],
            pool=later.pool or self.pool,
            outline=later.outline or self.outline,
            forecast=[*self.forecast, *later.forecast],
        )


class Resumption(Record, frozen=True, kw_only=True):
    """Where a recording left off following its pool."""

    bookmarks: dict[str, Bookmark] = {}  # by schedd
    outline: Outline | None = None
