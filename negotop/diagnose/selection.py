"""The part of an explained cycle that concerns one submitter, one group or the whole pool."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from operator import attrgetter

from negotop.diagnose.standings import pool_standing
from negotop.model.causes import (
    Cause,
    wants_room,
)
from negotop.model.codes import Code, Level, Via
from negotop.model.concluded import Explained, Finding, Standing
from negotop.model.names import ROOT, WHOLE_POOL
from negotop.model.observed import Cycle, Match, Start, Waiting

Members = set[str] | None  # None is everyone


def members_of(explained: Explained, chosen: Standing) -> Members:
    """The submitters that a standing stands for."""
    if chosen.name == WHOLE_POOL:
        return None
    if not chosen.is_group:
        return {chosen.name}
    prefix = f"{chosen.name}."
    return {each.name for each in explained.submitters if f"{each.group}.".startswith(prefix)}


def standing_named(explained: Explained, name: str) -> Standing | None:
    if name == WHOLE_POOL:
        return pool_standing(explained)
    return next((each for each in explained.standings if each.name == name), None)


def standings_in(explained: Explained, chosen: Standing) -> list[Standing]:
    members = members_of(explained, chosen)
    return [each for each in explained.submitters if members is None or each.name in members]


def waiting_of(explained: Explained, chosen: Standing) -> list[Waiting]:
    members = members_of(explained, chosen)
    return [each for each in explained.waiting if members is None or each.submitter in members]


def _lineage(group: str | None) -> list[str]:
    return list(accumulate(group.split("."), "{}.{}".format)) if group else []


def findings_about(explained: Explained, standing: Standing) -> list[Finding]:
    """Those that are part of the answer for a submitter or a group."""
    group = standing.name if standing.is_group else standing.group
    lineage: list[str | None] = []
    if group and group != ROOT:
        lineage = [None, *_lineage(group)]
    own = {None, standing.name, group}
    lacks_room = wants_room(standing.outcome)
    hurt_by = {each.subject for each in explained.cycle.symptoms if standing.name in each.jobs_of}

    def concerns(finding: Finding) -> bool:
        subject = finding.subject
        match finding.code:
            case Code.CYCLE_DELAY:
                return bool(standing.matched)
            case Code.QUOTA_RESCALED:  # its subject is the parent of those that shrank
                return subject in (*lineage[:-1], standing.name)
            case Code.SURPLUS:  # a fact about a group, and never why a job waits
                return subject == standing.name
            case Code.CLAIMS_HELD:
                return subject == standing.name or lacks_room
            case Code.BLACK_HOLE | Code.CLAIMS_FAILING:
                return subject in hurt_by
            case Code.STALLED:
                return bool(standing.waiting)
            case Code.DRAINING | Code.POOL_SHRANK if subject is None:
                return lacks_room or standing.outcome is Cause.DRAINING
        is_below = standing.is_group and (subject or "").startswith(f"{standing.name}.")
        return subject in own or is_below

    return list(filter(concerns, explained.findings))


def findings_in_order(explained: Explained, chosen: Standing) -> list[Finding]:
    """Faults first; then a submitter's own findings, its group's, and the pool's."""
    if chosen.name == WHOLE_POOL:
        return list(explained.findings)
    nearness = {chosen.name: 0, chosen.group: 1, None: 2}
    return sorted(
        findings_about(explained, chosen),
        key=lambda each: (each.level is not Level.FAULT, nearness.get(each.subject, 2)),
    )


def lacks_priorities(explained: Explained) -> bool:
    had_turns = any(turn.announced for turn in explained.cycle.turns)
    return had_turns and not any(standing.priority for standing in explained.standings)


def matches_of(cycle: Cycle, members: Members) -> Sequence[Match]:
    """Matches are in the order of their turns, so the others' need not be looked at."""
    if members is None:
        return cycle.matches
    matches: list[Match] = []
    for number, turn in enumerate(cycle.turns):
        if turn.submitter in members:
            first = bisect_left(cycle.matches, number, key=attrgetter("turn"))
            after = bisect_left(cycle.matches, number + 1, key=attrgetter("turn"))
            matches += cycle.matches[first:after]
    return matches


def starts_of(cycle: Cycle, members: Members) -> list[Start]:
    return [each for each in cycle.starts or () if members is None or each.submitter in members]


def paired(matches: Sequence[Match], starts: Sequence[Start]) -> Sequence[Match | Start]:
    """A match that led to a start is given as that start, unless it preempted someone."""
    if not starts:
        return matches
    begun = Counter(_who_and_where(start) for start in starts if start.via is Via.MATCH)
    unpaired = []
    for match in matches:
        key = _who_and_where(match)
        if begun[key] <= 0 or match.preempted:
            unpaired.append(match)
        begun[key] -= 1
    return [*unpaired, *starts]


def _who_and_where(event: Match | Start) -> tuple[str | None, str]:
    machine = (event.slot or "").rpartition("@")[2]
    return event.submitter, machine
