"""The match list: the runners-up of the last search, which serve the next requests of the same
kind.

It is more than a cache. An entry is not tested again as a search would test it, so the list changes
results.
"""

from collections import deque
from collections.abc import Hashable, Iterator

from negotop.engine.ranks import Candidate


class MatchList:
    def __init__(
        self, key: Hashable, candidates: Iterator[Candidate], policy_refused: bool, limited: bool
    ) -> None:
        self.key = key
        self.policy_refused = (
            policy_refused  # PREEMPTION_REQUIREMENTS kept the job off a slot that fits
        )
        self.limited = limited  # the submitter's limit did
        self._front: deque[Candidate] = deque()
        self._rest = candidates

    def pop(self) -> Candidate | None:
        return self._front.popleft() if self._front else next(self._rest, None)

    def put_back(self, candidate: Candidate) -> None:
        """The daemon moves it behind every entry that it outranks, which spreads jobs over
        machines.
        """
        passed = []
        while (ahead := self.pop()) and candidate.merit > ahead.merit:
            passed.append(ahead)
        self._front.extendleft(reversed([*passed, candidate, *([ahead] if ahead else [])]))

    def reason(self) -> str:
        if self.policy_refused:
            return "PREEMPTION_REQUIREMENTS == False"
        return "submitter limit exceeded" if self.limited else "no match found"
