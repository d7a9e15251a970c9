"""The match list: the runners-up of the last search, which serve the next requests of the same
kind.

It is more than a cache. An entry is not tested again as a search would test it, so the list changes
results.
"""

from collections.abc import Hashable, Iterator
from itertools import islice

from negotop.engine.ranks import Candidate
from negotop.model.codes import Rejected


class MatchList:
    __slots__ = ("_front", "_rest", "free", "key", "limited", "policy_refused")

    def __init__(
        self, key: Hashable, candidates: Iterator[Candidate], policy_refused: bool, limited: bool
    ) -> None:
        self.key = key
        # Whether PREEMPTION_REQUIREMENTS, and the submitter's limit, kept it off a slot that fits.
        self.policy_refused = policy_refused
        self.limited = limited
        self._front: list[Candidate] = []  # the next comes last
        self._rest = candidates
        self.free: int | None = None  # the slots that are left in it, if all are plainly free

    def pop(self) -> Candidate | None:
        candidate = self._front.pop() if self._front else next(self._rest, None)
        if candidate and self.free:
            self.free ^= 1 << candidate.slot
        return candidate

    def discard_all(self) -> None:
        self._front.clear()
        self._rest = iter(())
        self.free = 0

    def peek(self) -> Candidate | None:
        if not self._front:
            self._front.extend(islice(self._rest, 1))
        return self._front[-1] if self._front else None

    def put_back(self, candidate: Candidate) -> None:
        """The daemon moves it behind every entry that it outranks, which spreads jobs out."""
        passed = []
        for ahead in iter(self.pop, None):
            if candidate.merit <= ahead.merit:
                self._front.append(ahead)
                break
            passed.append(ahead)
        self._front.extend(reversed([*passed, candidate]))

    def why_empty(self) -> Rejected:
        if self.policy_refused:
            return Rejected.PREEMPTION_POLICY
        return Rejected.SUBMITTER_LIMIT if self.limited else Rejected.NO_MATCH
