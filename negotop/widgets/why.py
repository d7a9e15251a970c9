"""What the Why pane says."""

from collections.abc import Iterator, Sequence

from negotop.model import Cycle, Finding, Standing
from negotop.pipeline.history import Status
from negotop.widgets.canvas import Ink
from negotop.widgets.prose import Paragraph
from negotop.widgets.submitters import POOL
from negotop.words import MARKS, count, listing, short, span

_WITHOUT_A_FINDING = {
    "served": "Every job that it had waiting was matched.",
    "filled": "Every request that was tried found a slot. The log does not show whether more jobs were waiting.",
    "running": "It has no idle jobs.",
    "not-reached": "It has idle jobs but got no turn: the slots or the shares ran out before its place came.",
    "group-quota": "Its group had used up its quota.",
    "under-quota": "Its quota is not what holds its jobs back. Choose one of its submitters to see what is.",
    "unknown": "This cycle does not show what came of its jobs.",
}


def findings_for(cycle: Cycle, chosen: Standing, status: Status) -> list[Finding]:
    """Faults first; then a submitter's own findings before its group's, and those before the pool's."""
    alarm = [status.alarm] if status.alarm else []
    if chosen.name == POOL:
        return [*alarm, *cycle.findings]
    nearness = {chosen.name: 0, chosen.group: 1, None: 2}
    relevant = cycle.findings_about(chosen)
    return alarm + sorted(relevant, key=lambda f: (f.level != "fault", nearness.get(f.subject, 2)))


def explanation(cycle: Cycle, chosen: Standing, status: Status) -> list[Paragraph]:
    findings = findings_for(cycle, chosen, status)
    if chosen.name != POOL:
        own = any(finding.subject in (chosen.name, chosen.group or "") for finding in findings)
        note = _WITHOUT_A_FINDING.get(chosen.cause) if not own else None
        return [*([Paragraph(note)] if note else []), *map(paragraph, findings)]
    return [
        *([Paragraph(status.about, "accent")] if status.about else []),
        *_one_of_each(findings),
        *([] if findings else [Paragraph("Nothing stands out in this cycle.", "dim")]),
        *(Paragraph(f"Note: {remark}.", "dim") for remark in cycle.remarks),
    ]


def _one_of_each(findings: Sequence[Finding]) -> Iterator[Paragraph]:
    by_code: dict[str, list[Finding]] = {}
    for finding in findings:
        by_code.setdefault(finding.code, []).append(finding)
    for first, *others in by_code.values():
        also = f" Likewise {listing([short(other.subject or '') for other in others])}." if others else ""
        yield paragraph(first._replace(text=first.text + also))


def paragraph(finding: Finding) -> Paragraph:
    tone = "dim" if finding.level == "info" else finding.level
    return Paragraph(
        finding.text, lead=Ink(f"{MARKS[finding.level]} ", tone), aside=f"({finding.basis}{lasted(finding)})"
    )


def lasted(finding: Finding) -> str:
    if finding.cycles == 1:
        return ""
    return f", {count(finding.cycles, 'cycle')}" + (f" over {span(finding.lasted)}" if finding.lasted else "")
