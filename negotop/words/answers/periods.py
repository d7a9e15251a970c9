"""Counts the causes of waiting over the cycles of a period."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from negotop.model.answers import ITEM
from negotop.model.causes import Cause, by_weight
from negotop.readable import count, period


@dataclass
class _Spell:
    first: datetime | None
    last: datetime | None = None
    cycles: int = 0
    most_jobs: int = 0


class CauseCounts:
    def __init__(self) -> None:
        self._spells: dict[Cause, _Spell] = {}
        self._waits: Counter[Cause] = Counter()  # a job counts once in each cycle

    def add(self, start: datetime | None, jobs: Mapping[Cause, int]) -> None:
        """0 jobs are some that the log does not count."""
        for cause, waiting in jobs.items():
            spell = self._spells.setdefault(cause, _Spell(start))
            self._waits[cause] += max(1, waiting)
            spell.last = start
            spell.cycles += 1
            spell.most_jobs = max(spell.most_jobs, waiting)

    @property
    def causes(self) -> list[Cause]:
        """That of the most waiting first."""
        return by_weight(self._waits)

    @property
    def most_jobs(self) -> dict[Cause, int]:
        """In any one cycle."""
        jobs = {cause: self._spells[cause].most_jobs for cause in self.causes}
        return {cause: most for cause, most in jobs.items() if most}

    def lines(self) -> Iterator[str]:
        for cause in self.causes:
            spell = self._spells[cause]
            text = f"{ITEM}{cause.label}: {period(spell.first, spell.last, spell.cycles)}"
            if spell.most_jobs:
                text += f"; the log counts up to {count(spell.most_jobs, 'job')} at once"
            yield f"{text}."
