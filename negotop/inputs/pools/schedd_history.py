"""Reads one live schedd's job history, a page at a time, from where it was last read."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from negotop.classad.classads import Ad, number, string
from negotop.inputs.pools import allowlist
from negotop.inputs.pools.directory import Directory, Listing, PastQuery, Patience
from negotop.inputs.pools.queues import identity_of
from negotop.inputs.pools.rules import without_pool_addresses
from negotop.model import versions
from negotop.model.runs import LATEST, Bookmark, Entry, NewRuns, PastJob
from negotop.past.coverage import EVER, beginning_of
from negotop.past.history_ads import PastJobs, may_leave_late

_FIRST_PAGE, _LARGEST_PAGE = 2000, 32_000  # ads
_GROWTH = 4
_TAIL = 100  # ads at the end of a page, whose dates show how far back it goes
_SLACK = 60  # seconds, for clocks, and for a job that is listed a little after it ends
_LATELY = 600  # seconds; in so short a time, an empty history has not filled up and been rotated
_ROUNDS = 2  # of one question, each with the attributes that the last showed to be wanted
_MOST_OF_THE_QUEUE = 200_000
_CLOCK = "servertime"
_HAS_A_PAST = "(JobStatus != 1 || NumShadowStarts > 0 || LastJobStatus == 5)"


class Page(NamedTuple):
    ads: list[Ad]
    jobs: list[PastJob]


class _Read(NamedTuple):
    """What came of reading one history."""

    jobs: list[PastJob]
    newest: tuple[Entry, ...]
    since: int | None  # from when it has every job; None if there is no such history


class ScheddHistory:
    def __init__(
        self, directory: Directory, schedd: Ad, reader: PastJobs, patience: Patience = Patience.BULK
    ) -> None:
        """No other thread may be using the `reader`."""
        self.name = string(schedd, "name") or ""
        self.left_out = reader.left_out
        self.seconds = 0.0  # that the schedd has spent on its questions
        self._directory, self._schedd, self._patience = directory, schedd, patience
        self._reader = reader
        self._ahead = 0

    def ended_since(self, since: float, bookmark: Bookmark | None = None) -> NewRuns:
        """The jobs that have left the queue: back to the bookmark, or at least to that time."""
        return self._news(since, bookmark, [Listing.HISTORY])

    def all_since(self, since: float, bookmark: Bookmark | None = None) -> NewRuns:
        """With each run from the epoch history, and the jobs that have moved in the queue."""
        version = versions.parse_version(string(self._schedd, "condorversion"))
        has_epochs = version is not None and version >= versions.EPOCH_QUERIES
        listings = [Listing.HISTORY, *[Listing.EPOCHS] * has_epochs, Listing.QUEUE]
        return self._news(since, bookmark, listings)

    def pages_since(self, since: float) -> Iterator[Page]:
        query = self._query(Listing.HISTORY, _FIRST_PAGE)
        [first] = self._ask([query])
        return self._pages(query, first, since) if first else iter(())

    def search(self, constraint: str, most: int) -> list[PastJob]:
        [page] = self._ask([self._query(Listing.HISTORY, most, constraint)])
        return page.jobs if page else []

    def _news(self, since: float, bookmark: Bookmark | None, listings: list[Listing]) -> NewRuns:
        self._ahead = bookmark.ahead if bookmark else 0
        began = int(time.time())
        queries = [
            self._since(listing, since, bookmark, began + self._ahead) for listing in listings
        ]
        pages = self._ask(queries)
        asked = began + self._ahead
        jobs: list[PastJob] = []
        read = {}
        for query, page in zip(queries, pages, strict=True):
            if query.listing is Listing.QUEUE:
                jobs += page.jobs if page else []
            else:
                read[query.listing] = self._read(query, page, since, bookmark, asked)
                jobs += read[query.listing].jobs
        beginnings = [each.since for each in read.values() if each.since is not None]
        epochs = read.get(Listing.EPOCHS)
        return NewRuns(
            schedd=self.name,
            jobs=jobs,
            covers=[(min(asked, *beginnings), asked)] if beginnings else [],
            bookmark=Bookmark(
                asked=asked,
                ahead=self._ahead,
                history=read[Listing.HISTORY].newest,
                epochs=epochs.newest if epochs else (),
            ),
        )

    def _since(
        self, listing: Listing, since: float, bookmark: Bookmark | None, now: int
    ) -> PastQuery:
        """A history is read up to the entry before the bookmark's newest, which must then show."""
        if listing is Listing.QUEUE:
            last = (bookmark.asked if bookmark else since) - 2
            earliest = f"min({{{last:.0f}, time() - ({now - last:.0f})}})"  # by either clock
            has_moved = f"{_HAS_A_PAST} && EnteredCurrentStatus >= {earliest}"
            return self._query(listing, _MOST_OF_THE_QUEUE, has_moved)
        seen = _seen_of(listing, bookmark)
        return self._query(listing, _FIRST_PAGE)._replace(stop=seen[1] if len(seen) > 1 else None)

    def _read(
        self,
        query: PastQuery,
        first: Page | None,
        since: float,
        bookmark: Bookmark | None,
        now: int,
    ) -> _Read:
        seen = _seen_of(query.listing, bookmark)
        if first and seen and not _has(first, seen[0]) and len(first.ads) < query.most:
            [first] = self._ask([query])  # a rotation during the reading may have hidden a file
        if not first:
            return _Read([], (), None)
        jobs: list[PastJob] = []
        is_unbroken = False
        for page in self._pages(query, first, since):
            jobs += page.jobs
            is_unbroken = is_unbroken or bool(seen and _has(page, seen[0]))
        newest = tuple(dict.fromkeys([*map(_entry_of, first.ads[:2]), *seen * is_unbroken]))[:2]
        if bookmark and (is_unbroken or (not seen and now - bookmark.asked < _LATELY)):
            return _Read(jobs, newest, bookmark.asked)
        if jobs:
            on_time = [job.left for job in jobs if not job.kind.may_leave_late]
            return _Read(jobs, newest, beginning_of(on_time, [job.left for job in jobs]))
        has_never_had_any = not seen and query.listing is Listing.HISTORY
        return _Read(jobs, newest, EVER if has_never_had_any else now)

    def _pages(self, query: PastQuery, page: Page | None, since: float) -> Iterator[Page]:
        """The next page is of the jobs that ended by the time that this one reaches."""
        date = "EpochWriteDate" if query.listing is Listing.EPOCHS else "EnteredCurrentStatus"
        bound = float("inf")
        while page:
            yield page
            on_time = [ad for ad in page.ads if not may_leave_late(ad)] or page.ads
            reach = max((number(ad, date.lower()) for ad in on_time[-_TAIL:]), default=0)
            is_stuck = reach + _SLACK >= bound and query.most >= _MOST_OF_THE_QUEUE
            if len(page.ads) < query.most or reach < since or is_stuck:
                return
            # Where more jobs than a page holds ended at once, only a larger page gets past them.
            limit = _LARGEST_PAGE if reach + _SLACK < bound else _MOST_OF_THE_QUEUE
            bound = min(bound, reach + _SLACK)
            most = min(limit, query.most * _GROWTH)
            query = query._replace(most=most, constraint=f"{date} <= {bound:.0f}")
            [page] = self._ask([query])

    def _query(self, listing: Listing, most: int, constraint: str = "true") -> PastQuery:
        return PastQuery(listing, (), most, constraint)

    def _ask(self, queries: Sequence[PastQuery]) -> list[Page | None]:
        for _ in range(_ROUNDS):
            names = self._public_names()
            projected = [query._replace(projection=sorted({*names, _CLOCK})) for query in queries]
            answers = self._directory.past(self._schedd, projected, self._patience)
            self.seconds += answers.seconds
            pages = [
                None if ads is None else self._page(ads, names, query.listing)
                for query, ads in zip(queries, answers.ads, strict=True)
            ]
            if self._public_names() == names:
                break
        return pages

    def _public_names(self) -> set[str]:
        return {name for name in self._reader.names if not allowlist.is_private(name)}

    def _page(self, ads: list[Ad], names: set[str], listing: Listing) -> Page:
        now = self._schedds_time(ads) if listing is Listing.QUEUE else None
        kept = allowlist.only(ads, names)
        ads = [without_pool_addresses({**ad, **identity_of(ad, self.name)}) for ad in kept]
        return Page(ads, list(self._reader.of(ads, now)))

    def _schedds_time(self, of_the_queue: list[Ad]) -> int:
        here = int(time.time())
        there = int(number(of_the_queue[-1], _CLOCK)) if of_the_queue else 0
        if 0 < there < LATEST:
            self._ahead = there - here if abs(there - here) > _SLACK else 0
        return here + self._ahead


def _seen_of(listing: Listing, bookmark: Bookmark | None) -> tuple[Entry, ...]:
    if not bookmark:
        return ()
    return bookmark.history if listing is Listing.HISTORY else bookmark.epochs


def _has(page: Page, entry: Entry) -> bool:
    return entry in map(_entry_of, reversed(page.ads))


def _entry_of(ad: Ad) -> Entry:
    written = "epochwritedate" if "epochwritedate" in ad else "enteredcurrentstatus"
    names = ("clusterid", "procid", "qdate", "numshadowstarts", written)
    return Entry(*(int(number(ad, name)) for name in names))
