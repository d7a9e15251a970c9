"""The one place where cycles are explained."""

from collections.abc import Sequence

from msgspec.structs import replace

from negotop.diagnose.explainer import explain
from negotop.model.concluded import Explained, Memory
from negotop.model.observed import Cycle
from negotop.pipeline.messages import Batch, Update
from negotop.store.recording import Recording


class Explaining:
    """Each cycle in the light of those before it."""

    def __init__(self) -> None:
        self._memory = Memory()
        self._recent: dict[int, tuple[Explained, Memory]] = {}  # by the identity of the cycle

    def next(self, cycle: Cycle) -> Explained:
        explained, self._memory = explain(cycle, self._memory)
        return explained

    def update(self, batch: Batch) -> Update:
        if batch.afresh:
            self._memory = Memory()
        self._memory = batch.recalled or self._memory
        settled = [self.next(cycle) for cycle in batch.settled]
        alarm = batch.status.alarm
        if alarm and batch.status.ended and settled:  # no later cycle will come to carry it
            settled[-1] = replace(settled[-1], findings=(alarm, *settled[-1].findings))
        recent = None
        if batch.recent is not None:
            recent = self._for_now(batch.recent, Memory() if batch.far_ahead else self._memory)
        return Update(
            status=batch.status,
            settled=settled,
            recent=recent,
            afresh=batch.afresh,
            kept=batch.kept,
        )

    def _for_now(self, cycles: Sequence[Cycle], memory: Memory) -> list[Explained]:
        """Most of them are the same from one batch to the next."""
        known, self._recent = self._recent, {}
        for cycle in cycles:
            explained, memory = known.get(id(cycle)) or explain(cycle, memory)
            self._recent[id(cycle)] = (explained, memory)
        return [explained for explained, _ in self._recent.values()]


def explain_stored(recording: Recording, position: int) -> Explained:
    """Any one cycle, without reading those before it."""
    explained, _ = explain(recording.cycle(position), recording.recalled(position))
    return explained
