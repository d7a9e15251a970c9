"""Past jobs as columns of numbers. Going through a million records takes far longer."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from negotop.model.runs import JobKind, PastJob

Array = NDArray[Any]
AT_ONCE = 2000  # jobs, which the processor's cache holds
_MIXERS = np.array([0x1E3779B97F4A7C15, 0x42B2AE3D27D4EB4F, 0x165667B19E3779F9])


class JobTable:
    """A job that has no `start` has 0 there."""

    def __init__(self, kinds: list[JobKind], columns: Array) -> None:
        """The `kinds` may be more than the jobs have."""
        self._kinds, self._columns = kinds, columns
        self._kind, self.cluster, self.proc, self.submitted = columns[:4]
        self.queued, self.start, self.left = columns[4:]

    @classmethod
    def of(cls, jobs: Sequence[PastJob]) -> "JobTable":
        if len(jobs) > AT_ONCE:
            return cls.joined(cls.of(jobs[n : n + AT_ONCE]) for n in range(0, len(jobs), AT_ONCE))
        kinds, places = _numbered([job.kind for job in jobs])
        figures = array("q", places)
        figures.fromlist([job.cluster for job in jobs])
        figures.fromlist([job.proc for job in jobs])
        figures.fromlist([job.submitted for job in jobs])
        figures.fromlist([job.queued for job in jobs])
        figures.fromlist([job.start or 0 for job in jobs])
        figures.fromlist([job.left for job in jobs])
        return cls(kinds, np.asarray(figures).reshape(7, -1))

    @classmethod
    def joined(cls, tables: Iterable["JobTable"]) -> "JobTable":
        parts = list(filter(None, tables)) or [cls.of([])]
        if len(parts) == 1:
            return parts[0]
        kinds, places = _numbered([kind for part in parts for kind in part._kinds])
        columns = np.hstack([part._columns for part in parts])
        firsts = np.cumsum([0, *(len(part._kinds) for part in parts)])[:-1]
        columns[0] = np.take(places, columns[0] + firsts.repeat(list(map(len, parts))))
        return cls(kinds, columns)

    def __len__(self) -> int:
        return len(self._kind)

    def where(self, is_wanted: Array) -> "JobTable":
        if is_wanted.all():
            return self
        return JobTable(self._kinds, self._columns.compress(is_wanted, axis=1))

    @property
    def kinds(self) -> list[JobKind]:
        """Those that its jobs have."""
        return [self._kinds[place] for place in np.flatnonzero(np.bincount(self._kind))]

    def last_of_each_kind(self) -> list[int]:
        """The places of those jobs."""
        places = np.full(len(self._kinds), -1)
        places[self._kind] = np.arange(len(self))
        return list(places[places >= 0].tolist())

    def by_kind(self, figure: Callable[[JobKind], object], dtype: Any = float) -> Array:
        """A column with that figure of each job's kind."""
        column: Array = np.array(list(map(figure, self._kinds)), dtype)[self._kind]
        return column

    def by_schedd(self) -> dict[str, "JobTable"]:
        names = sorted({kind.schedd for kind in self.kinds})
        places = {name: place for place, name in enumerate(names)}
        schedd = self.by_kind(lambda kind: places.get(kind.schedd, -1), int)
        return {name: self.where(schedd == place) for name, place in places.items()}

    def distinct(self) -> "JobTable":
        """With each job once."""
        if np.diff(self._sorted_digests).all():
            return self
        _, firsts = np.unique(self._digests, return_index=True)
        return JobTable(self._kinds, self._columns[:, np.sort(firsts)])

    def is_in(self, other: "JobTable") -> Array:
        """A column that says which of its jobs the other has too."""
        known = other._sorted_digests
        found: Array = known.searchsorted(self._digests, "right") > known.searchsorted(
            self._digests
        )
        return found

    @cached_property
    def _digests(self) -> Array:
        """Of a job's schedd and serial. Among a million jobs, two share one once in 30 million."""
        serial = _MIXERS[0] * self.cluster + _MIXERS[1] * self.proc + _MIXERS[2] * self.submitted
        digests: Array = serial + self.by_kind(lambda kind: hash(kind.schedd), int)
        return digests

    @cached_property
    def _sorted_digests(self) -> Array:
        return np.sort(self._digests)


def _numbered(kinds: list[JobKind]) -> tuple[list[JobKind], list[int]]:
    """Each once, and the place of each among those. It goes by identity, as they have no hash."""
    ids = list(map(id, kinds))
    distinct = dict(zip(ids, kinds, strict=True))
    places = {key: place for place, key in enumerate(distinct)}
    return list(distinct.values()), list(map(places.__getitem__, ids))
