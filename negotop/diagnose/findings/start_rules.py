"""Findings about job starts."""

from collections.abc import Iterator

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.model.causes import Cause
from negotop.model.codes import Basis, Code, Via
from negotop.model.concluded import Finding
from negotop.model.observed import Start
from negotop.readable import count, listing, short, span

_KEEPS_THE_CLAIM = (
    "When a job ends, the schedd keeps the claim and runs the next on it without asking the "
    "negotiator, even one just rejected. CLAIM_WORKLIFE on the machine limits how long it may."
)
_KEPT_OUT = (Cause.BUSY, Cause.FITS_IF_DRAINED, Cause.NO_MATCH, Cause.NOT_REACHED, Cause.QUEUED)


def claim_reuse(view: CycleView) -> Iterator[Finding]:
    """It is routine, and is news only while someone waits."""
    reused: dict[str, list[Start]] = {}
    for start in view.cycle.starts or ():
        if start.submitter and start.via is Via.REUSED_CLAIM:
            reused.setdefault(start.submitter, []).append(start)
    if not reused:
        return
    waiting = [story for story in view.stories.values() if story.outcome in _KEPT_OUT]
    if view.is_unexamined:  # such a job may fit nowhere
        waiting = [story for story in waiting if story.outcome is not Cause.NO_MATCH]
    for submitter, starts in reused.items():
        holder = view.stories.get(submitter)
        others = [short(each.name) for each in waiting if _comes_before(each, holder)]
        if others:
            text = (
                f"{short(submitter)} reused its claims for {count(len(starts), 'more job')} while "
                f"{listing(others)} waited. {_KEEPS_THE_CLAIM}"
            )
            yield _finding(Code.CLAIMS_HELD, submitter, text, starts)
        elif holder and holder.rejections:
            yield _finding(Code.CLAIM_REUSE, submitter, _after_a_rejection(starts), starts)


def _comes_before(story: Story, holder: Story | None) -> bool:
    """Whether the negotiator would have offered it the slots first."""
    if holder is None or holder.order is None:
        return story is not holder
    return story.order is not None and story.order < holder.order


def _after_a_rejection(starts: list[Start]) -> str:
    jobs = listing([start.job for start in starts])
    their = "its" if len(starts) == 1 else "their"
    text = (
        f"{count(len(starts), 'job')} of {short(starts[0].submitter or '')} ({jobs}) started with "
        f"no match of {their} own"
    )
    longest = _longest_wait(starts)
    if longest is not None:
        text += f", after waiting up to {span(longest)}"
    return f"{text}. {_KEEPS_THE_CLAIM}"


def _longest_wait(starts: list[Start]) -> float | None:
    return max((each.start_wait for each in starts if each.start_wait is not None), default=None)


def _finding(code: Code, submitter: str, text: str, starts: list[Start]) -> Finding:
    return Finding(
        code=code,
        subject=submitter,
        text=text,
        basis=Basis.INFERRED,
        evidence=tuple(start.evidence for start in starts[:4] if start.evidence),
        figures={"jobs": len(starts), "longest_wait": _longest_wait(starts)},
    )
