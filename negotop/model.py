"""The frozen records that every source produces and every view reads. None always means unknown."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate
from typing import Literal, NamedTuple

ROOT = "<none>"
DEDICATED = "DedicatedScheduler@"

# What ended a turn before its requests ran out, or kept it from starting.
Stop = Literal["limit", "no-share", "ceiling", "deadline", "error", "no-jobs", "opted-out"]
Verdict = Literal["fits", "busy", "fits-if-drained", "refused", "never-fits"]
Level = Literal["fault", "warning", "info"]
LEVELS: tuple[Level, ...] = ("fault", "warning", "info")


class Turn(NamedTuple):
    """One visit to one submitter on one schedd."""

    submitter: str
    group: str | None = None  # whose pass this is, which autoregroup can make the root
    spin: int | None = None
    priority: float | None = None
    share: float | None = None
    limit: float | None = None
    usage: float | None = None
    final_usage: float | None = None
    factor: float | None = None
    pie: float | None = None  # the weight that `share` is a share of
    schedd: str | None = None
    announced: bool = True  # False when there is no "Negotiating with" line for it
    offered: int = 0  # jobs in the requests that were tried
    tried: int = 0
    matched: int = 0
    stop: Stop | None = None
    rank_only: bool = False  # it went on past its limit, for machines that rank it higher
    stayed: bool | None = None  # kept for another spin, as only submitters held by a limit are
    seconds: float | None = None
    queried: tuple[str, ...] = ()  # the fields that came from the pool and not from the log
    evidence: tuple[str, ...] = ()
    at: int = 0  # where its lines begin and end in the cycle's text
    until: int = 0


class Match(NamedTuple):
    job: str | None  # the first job of the request, as the negotiator logs it
    submitter: str | None
    slot: str | None
    preempted: str | None = None
    offline: bool = False
    turn: int = 0  # its place among the cycle's turns


class Rejection(NamedTuple):
    job: str
    submitter: str
    reason: str
    waiting: int | None
    turn: int = 0
    after: int = 0  # how many matches the turn had made by then


class Group(NamedTuple):
    """An accounting group. Amounts are slot weight."""

    name: str
    quota: float | None = None
    requested: float | None = None  # running plus idle
    allocated: float | None = None  # in the first round
    usage: float | None = None  # when the cycle began
    configured: float | None = None
    static: bool | None = None
    accepts_surplus: bool | None = None
    autoregroup: bool | None = None
    submitters: int | None = None
    rescaled: float | None = None  # what `configured` was shrunk to
    cap: float | None = None  # the most that any of its passes allowed it to hold
    halted: bool = False  # a pass ended, or never began, because the cap was reached
    passed_over: bool = False  # allocated nothing, in the first round or later
    final_usage: float | None = None
    queried: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()


class Account(NamedTuple):
    """What the accountant and the schedds know of a submitter, whether or not it had a turn."""

    name: str
    priority: float | None = None
    factor: float | None = None
    usage: float | None = None  # after the cycle's matches
    share: float | None = None
    entitled: float | None = None  # the share in slot weight
    floor: float | None = None  # 0 is none
    ceiling: float | None = None  # -1 is none
    idle: int | None = None


class Diagnosis(NamedTuple):
    """How one job compares with the pool's machines."""

    job: str
    submitter: str
    schedd: str | None  # as the submitter's turns give it
    verdict: Verdict
    slots: int
    wanted: int  # slots that pass the job's Requirements
    willing: int  # of those, the ones whose own Requirements take the job
    free: int  # of those, the unclaimed ones
    if_drained: int  # machines that would take it when empty
    clauses: tuple[tuple[str, int], ...] = ()  # of the job's Requirements, each with the slots that pass it
    culprit: str | None = None
    nearest: str | None = None


class Start(NamedTuple):
    """A job that began to run between this cycle's start and the next one's."""

    job: str
    submitter: str | None
    slot: str | None
    via: Literal["match", "reused claim", "leftovers"] | None
    match_wait: float | None  # seconds from submission to the match
    start_wait: float | None  # seconds from submission to the start
    evidence: str = ""


class Reason(NamedTuple):
    """A submitter's rejections that share a cause and the daemon's words."""

    cause: str
    words: str
    jobs: int | None
    job: str  # the first job of the largest request among them


class Standing(NamedTuple):
    """Where a submitter or a group stands after the cycle."""

    name: str
    group: str | None  # a submitter's group, or a group's parent
    causes: tuple[str, ...]  # keys of OUTCOMES, the deciding one first
    is_group: bool = False
    order: int | None = None  # place in the negotiation order
    priority: float | None = None
    share: float | None = None
    limit: float | None = None
    usage: float | None = None
    entitled: float | None = None
    matched: int | None = None
    waiting: int | None = None
    waiting_exact: bool = False  # else it is a lower bound
    reasons: tuple[Reason, ...] = ()
    queried: tuple[str, ...] = ()

    @property
    def cause(self) -> str:
        return self.causes[0]

    @property
    def outcome(self) -> str:
        return OUTCOMES[self.cause]


OUTCOMES = {
    "served": "served",
    "filled": "got its share",
    "running": "none waiting",
    "over-share": "over share",
    "group-quota": "at quota",
    "surplus": "on surplus",
    "starved": "no allocation",
    "under-quota": "under quota",
    "busy": "pool busy",
    "no-match": "no match",
    "no-reason": "not logged",
    "never-fits": "never fits",
    "fits-if-drained": "fits if drained",
    "refused": "refused",
    "concurrency-limit": "concurrency",
    "ceiling": "at ceiling",
    "time-limit": "out of time",
    "schedd-error": "schedd error",
    "rematch-loop": "never starts",
    "not-reached": "not reached",
    "unknown": "unknown",
}


class Finding(NamedTuple):
    code: str
    subject: str | None
    text: str
    basis: Literal["observed", "inferred"]
    level: Level = "info"
    evidence: tuple[str, ...] = ()
    cycles: int = 1  # how many cycles running it has held, this one included
    lasted: float | None = 0.0  # seconds since the first of them


@dataclass(frozen=True, slots=True)
class Cycle:
    start: datetime | None  # wall-clock time on the central manager; year 1 when the log has no dates
    duration: float | None = None
    state: Literal["finished", "running", "aborted", "partial"] = "finished"
    origin: Literal["log", "engine", "collector"] = "log"
    slots: int | None = None
    weight: float | None = None
    submitter_ads: int | None = None
    turns: tuple[Turn, ...] = ()
    matches: tuple[Match, ...] = ()
    rejections: tuple[Rejection, ...] = ()
    groups: tuple[Group, ...] = ()
    prefetched: tuple[str, ...] = ()  # submitters whose requests were fetched, reached or not
    reasons_logged: bool = True
    trouble: tuple[str, ...] = ()  # lines about the collector
    settings: Mapping[str, str] = field(default_factory=dict)
    accounts: tuple[Account, ...] = ()
    pool_age: float | None = None  # seconds between a live pool's answer and its use here
    reported: tuple[int, int] | None = None  # matches and rejections, where only the totals are known
    diagnoses: tuple[Diagnosis, ...] = ()
    starts: tuple[Start, ...] | None = None
    standings: tuple[Standing, ...] = ()
    findings: tuple[Finding, ...] = ()
    remarks: tuple[str, ...] = ()  # what was assumed or left out in making this cycle
    text: str = ""

    @property
    def complete(self) -> bool:
        return self.state == "finished"

    @property
    def spins(self) -> int:
        return max((turn.spin or 0 for turn in self.turns), default=0)

    @property
    def totals(self) -> tuple[int | None, int | None]:
        """How many matches and rejections there were."""
        if self.origin == "collector":
            return self.reported or (None, None)
        return len(self.matches), len(self.rejections) if self.reasons_logged else None

    def findings_about(self, standing: Standing) -> list[Finding]:
        """Those that are part of the answer for a submitter or a group."""
        group = standing.name if standing.is_group else standing.group
        lineage = [] if group in (None, ROOT) else [None, *accumulate((group or "").split("."), "{}.{}".format)]
        subjects = {None, standing.name, group, *lineage}

        def concerns(finding: Finding) -> bool:
            if finding.code == "cycle-delay":
                return bool(standing.matched)
            if finding.code == "quota-rescaled":  # its subject is the parent of the groups that shrank
                return finding.subject in (*lineage[:-1], standing.name)
            return finding.subject in (None, standing.name, group)

        return [finding for finding in self.findings if finding.subject in subjects and concerns(finding)]

    def quote(self, event: Match | Rejection) -> tuple[str, ...]:
        """The log line of an event, as evidence."""
        text, turn = self.text, self.turns[event.turn]
        verb, ending = ("Matched", event.slot) if isinstance(event, Match) else ("Rejected", event.reason)
        place = text.find(f"{verb} {event.job} ", turn.at, turn.until)
        if place < 0:
            return ()
        end = text.find("\n", place)
        line = squeeze(text[text.rfind("\n", 0, place) : end if end >= 0 else None])
        head, found, _ = line.rpartition(f" {ending}")  # a pasted line may run on into prose
        return (head + found if found else line,)


def squeeze(line: str) -> str:
    """A log line with single spaces, which is the same whether or not it went through a mail client."""
    return " ".join(line.split())


def group_of(submitter: str, groups: Container[str]) -> str:
    """The lower-cased group of a submitter: the deepest of the lower-cased `groups` that its name starts with."""
    name = submitter.rpartition("@")[0].lower() or submitter.lower()
    while name := name.rpartition(".")[0]:
        if name in groups:
            return name
    return ROOT


def schedd_of(address: str) -> str:
    """A schedd's address in short. Several schedds can share a port, and then differ only in their socket."""
    place, _, options = address.replace(" ", "").strip("<>").partition("?")
    socket = next((option[5:] for option in options.split("&") if option.startswith("sock=")), None)
    return f"{place}/{socket}" if socket else place
