"""What the Why pane says."""

from collections.abc import Iterator, Sequence

from negotop.diagnose.lately import lately
from negotop.diagnose.selection import findings_in_order
from negotop.model.changes import DatedChanges
from negotop.model.codes import Code, Level
from negotop.model.concluded import Explained, Finding, Standing
from negotop.model.names import WHOLE_POOL
from negotop.pipeline.messages import Status
from negotop.readable import MARKS, clock, count, listing, short, span
from negotop.widgets.canvas import Ink
from negotop.widgets.prose import Paragraph
from negotop.words.changes import change_lines
from negotop.words.outcomes import lately_in_words, outcome_in_words

_NAMED = 2  # of those that share a finding


def findings_for(explained: Explained, chosen: Standing, status: Status) -> list[Finding]:
    findings = findings_in_order(explained, chosen)
    return [status.alarm, *findings] if status.alarm else findings


def explanation(
    explained: Explained, chosen: Standing, status: Status, changes: DatedChanges = ()
) -> Iterator[Paragraph]:
    findings = findings_for(explained, chosen, status)
    if chosen.name != WHOLE_POOL:
        yield from map(Paragraph, outcome_in_words(explained, chosen, findings))
        recent = lately(explained, chosen)
        history = lately_in_words(recent, chosen.why) if recent else None
        if recent and history and recent.others:
            yield Paragraph(history)
        yield from map(paragraph, findings)
        if recent and history and not recent.others:
            yield Paragraph(history, "dim")
        return
    if status.about:
        yield Paragraph(status.about, "accent")
    is_fresh = bool(changes) and changes[0][0] == explained.cycle.start
    yield from _changes(changes[:is_fresh])
    yield from _one_of_each([each for each in findings if each.level is not Level.INFO])
    yield from _changes(changes[is_fresh:])
    yield from _one_of_each([each for each in findings if each.level is Level.INFO])
    if not findings and not changes:
        yield Paragraph("Nothing stands out in this cycle.", "dim")
    if explained.cycle.remarks:
        notes = count(len(explained.cycle.remarks), "note")
        yield Paragraph(f"{notes} on what was assumed or left out (f).", "dim")


def _changes(changes: DatedChanges) -> Iterator[Paragraph]:
    for moment, together in changes:
        lead = Ink(f"{MARKS['change']} {clock(moment)} ", "warning")
        yield from (Paragraph(line, lead=lead) for line in change_lines(together))


def _one_of_each(findings: Sequence[Finding]) -> Iterator[Paragraph]:
    by_code: dict[Code, list[Finding]] = {}
    for finding in findings:
        by_code.setdefault(finding.code, []).append(finding)
    for first, *others in by_code.values():
        text = first.text
        if others:
            names = listing([short(other.subject or "") for other in others], _NAMED)
            text += f" (Findings of this kind for {names} too.)"
        yield paragraph(first)._replace(text=text)


def paragraph(finding: Finding) -> Paragraph:
    tone = "dim" if finding.level is Level.INFO else finding.level
    aside = finding.basis if finding.cycles == 1 else f"{finding.basis}, {lasted(finding)}"
    return Paragraph(finding.text, lead=Ink(f"{MARKS[finding.level]} ", tone), aside=f"({aside})")


def lasted(finding: Finding) -> str:
    cycles = count(finding.cycles, "cycle")
    return f"{cycles} over {span(finding.lasted)}" if finding.lasted else cycles
