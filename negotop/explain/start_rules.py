"""Findings about job starts."""

from collections import Counter
from collections.abc import Iterator

from negotop.explain.scene import Scene
from negotop.model.codes import Basis, Code, Via
from negotop.model.concluded import Finding
from negotop.model.observed import Start
from negotop.words import count, listing, short, span

_HOW = {
    Via.LEFTOVERS: (
        "The schedd got a whole partitionable slot for one job, and filled the rest of it by "
        "itself."
    ),
    Via.REUSED_CLAIM: (
        "When a job ends, the schedd keeps the claim and runs the next on it without asking the "
        "negotiator, even one just rejected. CLAIM_WORKLIFE limits how long it may."
    ),
}


def claim_reuse(scene: Scene) -> Iterator[Finding]:
    unmatched: dict[str, list[Start]] = {}
    for start in scene.cycle.starts or ():
        if start.submitter and start.via in _HOW:
            unmatched.setdefault(start.submitter, []).append(start)
    for submitter, starts in unmatched.items():
        [(commonest, _)] = Counter(start.via for start in starts if start.via).most_common(1)
        waits = [start.start_wait for start in starts if start.start_wait is not None]
        jobs = listing([start.job for start in starts])
        their = "its" if len(starts) == 1 else "their"
        text = (
            f"{count(len(starts), 'job')} of {short(submitter)} ({jobs}) started with no match of "
            f"{their} own"
        )
        if waits:
            text += f", after waiting up to {span(max(waits))}"
        yield Finding(
            code=Code.CLAIM_REUSE,
            subject=submitter,
            text=f"{text}. {_HOW[commonest]}",
            basis=Basis.INFERRED,
            evidence=tuple(start.evidence for start in starts[:4] if start.evidence),
            figures={"jobs": len(starts), "longest_wait": max(waits, default=None)},
        )
