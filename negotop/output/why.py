"""`negotop why`: the story of one submitter, group or job, short enough for a ticket."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches

from negotop.errors import NegotopError
from negotop.explain.machine_rules import describe
from negotop.model import ROOT, Cycle, Standing
from negotop.output.layout import paragraph
from negotop.output.spans import Span, Spans
from negotop.pool.analysis import Analyst
from negotop.pool.classads import number as ad_number
from negotop.pool.state import IDLE, Job, charged_name, stands_for
from negotop.words import clock, count, listing, matches, number, short, stamp, waiting

_LINES = 5
_STATES = {2: "running", 3: "being removed", 4: "completed", 5: "held (`condor_q -hold` says why)", 7: "suspended"}
_VIA = {None: "", "match": ", by its match", "reused claim": ", by a reused claim", "leftovers": ", by leftovers"}
_PASSING = ("over-share", "pool-busy", "no-match", "group-at-quota", "surplus", "fits-if-drained")
_IN_THE_CHAIN = {
    "group-at-quota": "quota-rescaled",
    "surplus": "quota-rescaled",
    "parallel-outside-groups": "group-starved",
}


@dataclass
class _Trail:
    """What is known of one submitter or group, as of the last cycle that had it."""

    standing: Standing
    cycle: Cycle
    cycles: int = 0
    matched: int = 0
    spans: Spans = field(default_factory=Spans)

    def add(self, cycle: Cycle, standing: Standing) -> None:
        self.cycle, self.standing = cycle, standing
        self.cycles += 1
        self.matched += standing.matched or 0
        for finding in cycle.findings_about(standing):
            self.spans.add(cycle, finding)


def job_id(name: str) -> str | None:
    found = re.fullmatch(r"(\d{1,18})(?:\.(\d{1,18}))?", name, re.ASCII)
    return f"{int(found[1])}.{int(found[2] or 0)}" if found else None


class Inquiry:
    def __init__(self, name: str, analyst: Analyst | None) -> None:
        self._name, self._job, self._analyst = name.strip(), job_id(name.strip()), analyst
        self._trails: dict[str, _Trail] = {}
        self._names: set[str] = set()
        self._sightings: dict[str, str] = {}  # by submitter: the last thing that happened to the job
        self._lead: str | None = None  # a request of an earlier cluster that may stand for the job
        self._last: Cycle | None = None
        self._queued = [job for job in analyst.pool.jobs if self._is_asked_about(job)] if analyst else []
        self._through = {job.submitter for job in self._queued if self._job or job.parallel}

    def _is_asked_about(self, job: Job) -> bool:
        if self._job:
            cluster, _, proc = self._job.partition(".")
            return job.ad["clusterid"] == cluster and stands_for(job, proc)
        return self._name.lower() in charged_name(job.ad).lower()

    def answer(self, cycles: Iterable[Cycle]) -> list[str]:
        for cycle in cycles:
            self._add(cycle)
        if self._job and self._analyst and self._queued:
            jobs = [job._replace(id=self._job) for job in self._queued]
            return [line for job in jobs for line in self._about_queued_job(job, self._analyst)]
        return list(self._about_logged_job() if self._job else self._about_name())

    def _add(self, cycle: Cycle) -> None:
        self._last = cycle
        if self._job:
            self._look_for_job(cycle, self._job)
        wanted = self._name.lower()
        for standing in cycle.standings:
            name = standing.name
            self._names.add(name)
            named = not self._job and wanted in name.lower()
            if named or name in self._sightings or name in self._through or name == ROOT:
                self._trails.setdefault(name, _Trail(standing, cycle)).add(cycle, standing)

    def _look_for_job(self, cycle: Cycle, job: str) -> None:
        cluster, proc = _parts(job)
        when = f"at {clock(cycle.start)}"
        made: dict[tuple[str | None, str | None], int] = {}
        for match in cycle.matches:
            made[match[:2]] = nth = made.get(match[:2], -1) + 1
            if match.job and match.submitter and _parts(match.job) == (cluster, proc - nth):
                under = f", it seems: that is match {nth + 1} logged under job {match.job}, the first of its request"
                self._sightings[match.submitter] = (
                    f"was matched to {match.slot or 'a slot'} {when}{under if nth else ''}"
                )
        for rejection in cycle.rejections:
            first = _parts(rejection.job)
            taken = made.get(rejection[:2], -1) + 1
            if first[0] == cluster and taken <= proc - first[1] < taken + (rejection.waiting or 1):
                under = f", under job {rejection.job}: the log names only the first job of a request"
                told = f'was rejected {when} ("{rejection.reason}"){under if rejection.job != job else ""}'
                self._sightings[rejection.submitter] = told
            elif first < (cluster, proc) and (rejection.waiting or 0) > 1:
                self._lead = f"job {rejection.job} of {short(rejection.submitter)}"
        for start in cycle.starts or ():
            if start.job == job and start.submitter:
                self._sightings[start.submitter] = f"started on {start.slot or 'a slot'}{_VIA[start.via]}"

    def _about_queued_job(self, job: Job, analyst: Analyst) -> Iterator[str]:
        where = f" on {job.schedd}" if len(self._queued) > 1 else ""
        if state := _STATES.get(int(ad_number(job.ad, "jobstatus", IDLE))):
            yield from paragraph(f"Job {job.id} of {charged_name(job.ad)}{where} is {state}, so it needs no match.")
            return
        diagnosis, seen = analyst.diagnose(job, in_detail=True), self._sightings.get(job.submitter)
        opening = f"Job {job.id}{where} is idle{f', and {seen}' if seen else ''}."
        trail = self._trails.get(job.submitter) if diagnosis.verdict in ("fits", "busy") else None
        story = list(self._story(trail, heading=False)) if trail else []
        enough = story and diagnosis.verdict == "busy" and trail and trail.cycle.origin != "collector"
        yield from paragraph(opening if enough else f"{opening} {describe(diagnosis)}")
        yield from story

    def _about_logged_job(self) -> Iterator[str]:
        for submitter, seen in self._sightings.items():
            yield from paragraph(f"Job {self._job} of {submitter} {seen}.")
            yield from self._story(self._trails[submitter], heading=False) if submitter in self._trails else ()
        if self._sightings:
            return
        if self._analyst:
            absence = "is in no queue of the pool"
        else:
            absence = "is named nowhere in the log. A job in the middle of a request is logged under another job's id"
            absence += f", such as {self._lead}" if self._lead else ""
        yield from paragraph(f"Job {self._job} {absence}. Ask about its submitter instead.")
        yield from self._unlogged()

    def _about_name(self) -> Iterator[str]:
        wanted = self._name.lower()
        names = [name for name in self._trails if wanted in name.lower()]
        for spellings in (lambda n: (n,), lambda n: (short(n),), lambda n: (short(n).rpartition(".")[2],)):
            if exact := [name for name in names if wanted in spellings(name.lower())]:
                names = exact
                break
        names = [name for name in names if self._trails[name].standing.group not in names] if len(names) > 1 else names
        if len(names) > 1:
            raise NegotopError(
                f"{self._name} could be {listing(sorted(names), 6).replace(' and ', ' or ')}; give more of the name"
            )
        for name in dict.fromkeys([*names, *sorted(self._through & self._trails.keys())]):
            yield from self._story(self._trails[name])
        if names or self._through & self._trails.keys():
            return
        spelt = {form: name for name in self._names for form in (short(name), short(name).rpartition(".")[2])}
        near = list(dict.fromkeys(spelt[form] for form in get_close_matches(self._name, spelt, n=3)))
        if not near and (unlogged := list(self._unlogged())):
            yield from paragraph(f"{self._name} is named nowhere in the log. This may be why:")
            yield from unlogged
            return
        hint = (
            f"did you mean {' or '.join(near)}?" if near else f"there are {listing(sorted(self._names), 5) or 'none'}"
        )
        raise NegotopError(f"no submitter or group is called {self._name}; {hint}")

    def _unlogged(self) -> Iterator[str]:
        """What keeps a submitter out of the log altogether."""
        root = self._trails[ROOT].spans.values() if ROOT in self._trails else ()
        findings = [*(span.finding for span in root), *(self._last.findings if self._last else ())]
        for finding in findings:
            if finding.code in ("group-starved", "collector-down"):
                yield from paragraph(finding.text)
                return

    def _story(self, trail: _Trail, heading: bool = True) -> Iterator[str]:
        standing, cycle = trail.standing, trail.cycle
        if heading:
            yield from paragraph(_heading(trail))
        # A past fault still matters, but competition that has since given way to another outcome does not.
        spans = [s for s in trail.spans.by_importance() if s.last == cycle.start or s.finding.code not in _PASSING]
        covered = {_IN_THE_CHAIN.get(span.finding.code) for span in spans}
        room = _LINES - 1
        for place, span in enumerate(span for span in spans if span.finding.code not in covered):
            lines = list(paragraph(_with_dates(span, cycle)))
            # The first finding is always told, and so is any that is wrong with this very submitter now.
            pressing = (
                span.finding.subject == standing.name and span.finding.level != "info" and span.last == cycle.start
            )
            if place == 0 or pressing or len(lines) <= room:
                yield from lines
                room -= len(lines)
        if cycle.origin == "collector":
            yield from paragraph(_figures(standing))


def _heading(trail: _Trail) -> str:
    standing, cycle = trail.standing, trail.cycle
    label = "SIMULATED: " if cycle.origin == "engine" else ""
    text = f"{label}{standing.name} at {stamp(cycle.start)}: {standing.outcome}"
    if standing.waiting:
        text += f", {waiting(standing.waiting, standing.waiting_exact)} waiting"
    if standing.matched is not None:
        text += f"; {matches(trail.matched)} in {count(trail.cycles, 'cycle')}"
    return f"{text}."


def _figures(standing: Standing) -> str:
    return (
        f"Priority {number(standing.priority)}, using {number(standing.usage)} of a share of "
        f"{number(standing.entitled)}. What the negotiator made of each request is only in its log."
    )


def _with_dates(span: Span, cycle: Cycle) -> str:
    text = span.finding.text
    return text if span.last == cycle.start else f"{span.when.capitalize()}: {text}"


def _parts(job: str) -> tuple[int, int]:
    cluster, _, proc = job.partition(".")
    return int(cluster), int(proc)
