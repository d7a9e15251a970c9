"""`negotop why`: the story of one submitter, group or job."""

from collections.abc import Iterator
from difflib import get_close_matches

from negotop.errors import NegotopError
from negotop.explain.machine_rules import describe
from negotop.explain.sightings import Sightings, job_id
from negotop.explain.trails import Tracker
from negotop.model.codes import Code, Origin, Verdict
from negotop.model.concluded import Explained, Finding
from negotop.model.names import ROOT
from negotop.model.summaries import Answer, Trail
from negotop.pool.analysis import Analyst
from negotop.pool.jobs import IDLE, Job, charged_name, stands_for
from negotop.words import listing, short

_NOT_WAITING = {
    "2": "running",
    "3": "being removed",
    "4": "completed",
    "5": "held (`condor_q -hold` says why)",
    "6": "sending its output",
    "7": "suspended",
}


def inquiry_into(name: str, analyst: Analyst | None) -> "Inquiry":
    job = job_id(name)
    return _JobInquiry(job, analyst) if job else _NameInquiry(name.strip(), analyst)


class Inquiry:
    """Give it the cycles in order, then ask for its answers."""

    def __init__(self) -> None:
        self._trackers: dict[str, Tracker] = {}
        self._latest_findings: tuple[Finding, ...] = ()

    def add(self, explained: Explained) -> None:
        self._latest_findings = explained.findings
        for standing in explained.standings:
            if standing.name == ROOT or self._follows(standing.name):
                tracker = self._trackers.setdefault(standing.name, Tracker(explained, standing))
                tracker.add(explained, standing)

    def answers(self) -> Iterator[Answer]:
        raise NotImplementedError

    def _follows(self, name: str) -> bool:
        raise NotImplementedError

    def _trail(self, name: str) -> Trail | None:
        tracker = self._trackers.get(name)
        return tracker.trail() if tracker else None

    def _why_unlogged(self) -> list[Answer]:
        """What keeps a submitter out of the log altogether, if anything does."""
        root = self._trackers.get(ROOT)
        of_root = [span.finding for span in root.spans.by_importance()] if root else []
        for finding in [*of_root, *self._latest_findings]:
            if finding.code in (Code.GROUP_STARVED, Code.COLLECTOR_DOWN):
                return [Answer(text=finding.text)]
        return []


class _JobInquiry(Inquiry):
    def __init__(self, job: str, analyst: Analyst | None) -> None:
        super().__init__()
        self._job = job
        self._analyst = analyst
        self._sightings = Sightings(job)
        cluster, _, proc = job.partition(".")
        self._queued = [
            queued._replace(id=job)
            for queued in (analyst.pool.jobs if analyst else ())
            if queued.ad["clusterid"] == cluster and stands_for(queued, proc)
        ]

    def add(self, explained: Explained) -> None:
        self._sightings.add(explained.cycle)
        super().add(explained)

    def _follows(self, name: str) -> bool:
        owns_it = any(job.submitter == name for job in self._queued)
        return owns_it or name in self._sightings.latest

    def answers(self) -> Iterator[Answer]:
        if self._analyst and self._queued:
            for job in self._queued:
                yield self._about_queued(job, self._analyst)
        elif self._sightings.latest:
            for submitter, seen in self._sightings.latest.items():
                text = f"Job {self._job} of {submitter} {seen}."
                yield Answer(text=text, trail=self._trail(submitter))
        else:
            yield Answer(
                text=f"Job {self._job} {self._absence()}. Ask about its submitter instead."
            )
            yield from self._why_unlogged()

    def _about_queued(self, job: Job, analyst: Analyst) -> Answer:
        where = f" on {job.schedd}" if len(self._queued) > 1 else ""
        state = _NOT_WAITING.get(job.ad.get("jobstatus", IDLE))
        if state:
            whose = charged_name(job.ad)
            return Answer(text=f"Job {job.id} of {whose}{where} is {state}, so it needs no match.")

        seen = self._sightings.latest.get(job.submitter)
        text = f"Job {job.id}{where} is idle"
        text += f", and {seen}." if seen else "."
        diagnosis = analyst.diagnose(job, in_detail=True)
        trail = None
        if diagnosis.verdict in (Verdict.FITS, Verdict.BUSY):
            trail = self._trail(job.submitter)
        trail_explains = trail and trail.spans and trail.origin is not Origin.COLLECTOR
        if diagnosis.verdict is Verdict.BUSY and trail_explains:
            return Answer(text=text, trail=trail)
        return Answer(text=f"{text} {describe(diagnosis)}", trail=trail)

    def _absence(self) -> str:
        if self._analyst:
            return "is in no queue of the pool"
        text = (
            "is named nowhere in the log. A job in the middle of a request is logged under another "
            "job's id"
        )
        if self._sightings.lead:
            text += f", such as {self._sightings.lead}"
        return text


class _NameInquiry(Inquiry):
    def __init__(self, name: str, analyst: Analyst | None) -> None:
        super().__init__()
        self._name = name
        self._wanted = name.lower()
        self._all_names: set[str] = set()
        self._schedulers = {  # which negotiate for its parallel jobs
            job.submitter
            for job in (analyst.pool.jobs if analyst else ())
            if job.parallel and self._wanted in charged_name(job.ad).lower()
        }

    def add(self, explained: Explained) -> None:
        self._all_names.update(standing.name for standing in explained.standings)
        super().add(explained)

    def _follows(self, name: str) -> bool:
        return self._wanted in name.lower() or name in self._schedulers

    def answers(self) -> Iterator[Answer]:
        names = self._meant()
        if len(names) > 1:
            choices = listing(sorted(names), 6).replace(" and ", " or ")
            raise NegotopError(f"{self._name} could be {choices}; give more of the name")
        names += sorted(self._schedulers & self._trackers.keys())
        if not names:
            yield from self._about_a_stranger()
        for name in dict.fromkeys(names):
            yield Answer(trail=self._trail(name))

    def _meant(self) -> list[str]:
        """A whole name beats a part of one, and a group beats its members."""
        names = [name for name in self._trackers if self._wanted in name.lower()]
        for spell in (str, short, _user):
            exact = [name for name in names if spell(name.lower()) == self._wanted]
            if exact:
                names = exact
                break
        candidates = set(names)
        return [name for name in names if self._trackers[name].standing.group not in candidates]

    def _about_a_stranger(self) -> list[Answer]:
        spelt = {spell(name): name for name in self._all_names for spell in (short, _user)}
        near = dict.fromkeys(spelt[form] for form in get_close_matches(self._name, spelt, n=3))
        reasons = self._why_unlogged()
        if near:
            hint = f"did you mean {' or '.join(near)}?"
        elif reasons:
            opening = Answer(text=f"{self._name} is named nowhere in the log. This may be why:")
            return [opening, *reasons]
        else:
            hint = f"there are {listing(sorted(self._all_names), 5) or 'none'}"
        raise NegotopError(f"no submitter or group is called {self._name}; {hint}")


def _user(name: str) -> str:
    return short(name).rpartition(".")[2]
