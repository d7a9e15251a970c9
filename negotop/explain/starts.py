"""Sets job starts beside matches. A match is not a start: a claim may fail, or run many jobs."""

from collections import Counter, OrderedDict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from negotop.explain.story import Scene
from negotop.log.events import JobEvent
from negotop.model import Cycle, Finding, Start
from negotop.pool.slot_ads import parent_name
from negotop.words import count, listing, short, span

_REMEMBERED = 200_000  # jobs, clusters or slots; beyond this the oldest are forgotten
Value = TypeVar("Value")


class _Recent(OrderedDict[str, Value]):
    def put(self, key: str, value: Value) -> None:
        self[key] = value
        self.move_to_end(key)
        if len(self) > _REMEMBERED:
            self.popitem(last=False)


class StartTracker:
    """Give it the cycles in order, each with the job events from before the next one's start."""

    def __init__(self) -> None:
        self._queued: _Recent[datetime] = _Recent()
        self._owners: _Recent[str] = _Recent()  # by cluster, since events name no submitter
        self._used_slots: _Recent[str | None] = _Recent()
        self._offers: dict[str, deque[tuple[datetime, str | None]]] = {}
        self._earlier_offers: dict[str, deque[tuple[datetime, str | None]]] = {}

    def attach(self, cycle: Cycle, events: Iterable[JobEvent]) -> Cycle:
        if cycle.start is None:
            return cycle
        # A claim can take until after the next cycle begins, so offers are kept that long.
        self._earlier_offers, self._offers = self._offers, {}
        for job, submitter in [match[:2] for match in cycle.matches] + [each[:2] for each in cycle.rejections]:
            if job and submitter:
                self._owners.put(job.partition(".")[0], submitter)
        for match in cycle.matches:
            self._offers.setdefault(parent_name(match.slot or ""), deque()).append((cycle.start, match.submitter))
        starts = []
        for event in events:
            if event.kind == "queued":
                self._queued.put(event.job, event.moment)
            elif event.kind == "left":
                self._queued.pop(event.job, None)
            elif event.moment >= cycle.start.replace(microsecond=0):
                starts.append(self._start(event))
        return replace(cycle, starts=tuple(starts))

    def _start(self, event: JobEvent) -> Start:
        queued = self._queued.pop(event.job, None)
        owner = self._owners.get(event.job.partition(".")[0])
        wait = max(0.0, (event.moment - queued).total_seconds()) if queued else None
        start = Start(event.job, owner, event.slot, None, None, wait, event.line)
        slot = event.slot or f"any slot of {owner}"  # before 10.x, events do not name the slot
        if offer := self._take_offer(event.slot, owner):
            match_wait = max(0.0, (offer[0] - queued).total_seconds()) if queued else None
            start = start._replace(submitter=owner or offer[1], via="match", match_wait=match_wait)
        elif slot in self._used_slots and owner in (None, self._used_slots[slot]):
            start = start._replace(submitter=self._used_slots[slot], via="reused claim")
        elif (parent := parent_name(slot)) != slot and parent in self._offers:
            start = start._replace(via="leftovers")
        self._used_slots.put(slot, start.submitter)
        return start

    def _take_offer(self, slot: str | None, owner: str | None) -> tuple[datetime, str | None] | None:
        for offers in (self._earlier_offers, self._offers):
            for queue in [offers.get(parent_name(slot), deque())] if slot else offers.values():
                for offer in queue:
                    if offer[1] == owner or (slot and owner is None):
                        queue.remove(offer)
                        return offer
        return None


def claim_reuse(scene: Scene) -> Iterator[Finding]:
    reused: dict[str, list[Start]] = {}
    for start in scene.cycle.starts or ():
        if start.submitter and start.via in ("reused claim", "leftovers"):
            reused.setdefault(start.submitter, []).append(start)
    for submitter, starts in reused.items():
        how = Counter(start.via for start in starts).most_common(1)[0][0]
        waits = [start.start_wait for start in starts if start.start_wait is not None]
        text = (
            f"{count(len(starts), 'job')} of {short(submitter)} ({listing([start.job for start in starts])}) started "
            f"with no match of {'its' if len(starts) == 1 else 'their'} own"
            + (f", after waiting up to {span(max(waits))}" if waits else "")
        )
        if how == "leftovers":
            text += ". The schedd got a whole partitionable slot for one job, and filled the rest of it by itself."
        else:
            text += (
                ". When a job ends, the schedd keeps the claim and runs the next on it without asking the negotiator, "
                "even one just rejected. CLAIM_WORKLIFE limits how long it may."
            )
        evidence = tuple(start.evidence for start in starts[:4] if start.evidence)
        yield Finding("claim-reuse", submitter, text, "inferred", "info", evidence)
