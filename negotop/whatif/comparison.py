"""Simulated runs side by side: who gains and who loses."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from negotop.model.codes import Code, Level
from negotop.model.comparison import NOT_MODELLED, Comparison, Contrast, Tally
from negotop.model.concluded import Explained, Finding
from negotop.model.names import ROOT, WHOLE_POOL
from negotop.model.usage import HOUR, Period, Stint, UsageRow
from negotop.past.dues import lineage

_WarningKey = tuple[Code, str | None, str]


class Score(NamedTuple):
    """One run."""

    cycles: int
    since: float
    until: float | None  # None for a single cycle
    tallies: dict[str, Tally]
    groups: dict[str, str | None]  # each submitter's
    warnings: dict[_WarningKey, Finding]
    remarks: list[str]


def score(
    samples: Sequence[Explained],
    cycles: int,
    period: Period | None,
    stints: Iterable[Stint],
    core_hours: float,
) -> Score:
    """`samples` are some of its cycles, the last among them. The pool had those `core_hours`."""
    last = samples[-1]
    assert last.cycle.start
    tallies = {
        each.name: Tally(
            quota=each.entitled if each.is_group else None,
            outcome=each.outcome.label,
            matched=each.matched or 0,
            usage=each.usage or 0,
            waiting=each.waiting or 0,
        )
        for each in last.standings
    }
    members = [tallies[each.name] for each in last.submitters]
    tallies[WHOLE_POOL] = Tally(
        outcome="",
        matched=sum(each.matched for each in members),
        usage=sum(each.usage for each in members),
        waiting=sum(each.waiting for each in members),
    )
    groups = {each.name: each.group for each in last.submitters}
    if period:
        for use, tally in _over_time(last, period, stints, tallies, core_hours):
            tallies[use.name] = tally
            if not use.is_group:
                groups[use.name] = use.group
    findings = (each for sample in samples for each in sample.findings)
    return Score(
        cycles=cycles,
        since=period[0] if period else last.cycle.start.timestamp(),
        until=period[1] if period else None,
        tallies=tallies,
        groups=groups,
        warnings={_key(each): each for each in findings if _is_a_warning(each)},
        remarks=list(dict.fromkeys(each for sample in samples for each in sample.cycle.remarks)),
    )


def _over_time(
    last: Explained,
    period: Period,
    stints: Iterable[Stint],
    tallies: Mapping[str, Tally],
    core_hours: float,
) -> Iterator[tuple[UsageRow, Tally]]:
    """The imports are late, since a single cycle need not wait for numpy."""
    from negotop.past.ledger import Ledger, Stints
    from negotop.past.usage_from_jobs import Reckoning

    ledger = Ledger([period], Stints.of(stints))
    reckoning = Reckoning(ledger, (each.name for each in last.groups), None)
    [uses] = reckoning.uses([1.0])
    for use in uses:
        tally = replace(
            tallies.get(use.name, Tally()),
            used=use.used or 0,
            busy=(use.used or 0) / core_hours if core_hours else None,
            wait_median=use.wait_median,
            wait_90=use.wait_90,
            mostly_still_wait=reckoning.mostly_still_wait(use.name),
            evicted=use.evicted or 0,
            lost=use.lost or 0,
            curve=tuple(reckoning.curve(use.name)),
        )
        yield use, tally


def _is_a_warning(finding: Finding) -> bool:
    return finding.level is not Level.INFO or finding.code is Code.QUOTA_RESCALED


def _key(finding: Finding) -> _WarningKey:
    """Quotas that add up to another sum are another warning."""
    is_rescaling = finding.code is Code.QUOTA_RESCALED
    return finding.code, finding.subject, str(finding.figures.get("excess")) if is_rescaling else ""


def core_hours(stints: Iterable[Stint], period: Period) -> Mapping[str, float]:
    used: defaultdict[str, float] = defaultdict(float)
    for stint in stints:
        seconds = min(stint.end, period[1]) - max(stint.start, period[0])
        if seconds > 0:
            used[stint.submitter] += stint.cores * seconds / HOUR
    return used


def distance(simulated: Mapping[str, float], real: Mapping[str, float]) -> float | None:
    """The core-hours too many or too few, over all submitters, as a part of the real total."""
    total = sum(real.values())
    apart = (abs(simulated.get(name, 0) - real.get(name, 0)) for name in {*simulated, *real})
    return sum(apart) / total if total else None


def compare(
    before: Sequence[Score],
    after: Sequence[Score],
    real: Mapping[str, float] | None,
    about: Collection[str],
) -> Comparison:
    """`real` are the real core-hours, in a replay. `about` are the remarks on the change."""
    used = ({name: each.tallies[name].used for name in each.groups} for each in before)
    errors = [distance(each, real) for each in used] if real else []
    first = after[0]
    return Comparison(
        cycles=first.cycles,
        since=datetime.fromtimestamp(first.since),
        until=None if first.until is None else datetime.fromtimestamp(first.until),
        rows=list(_rows(before, after)),
        errors=[each for each in errors if each is not None],
        brought=_only_in(after, before),
        ended=_only_in(before, after),
        is_partial=any(NOT_MODELLED in each for each in about),
        remarks=[
            each if each in (*about, *before[0].remarks) else f"with the change, {each}"
            for each in first.remarks
        ],
    )


def _only_in(runs: Sequence[Score], others: Sequence[Score]) -> list[Finding]:
    """The warnings of most of these runs that none of the others has."""
    counts = Counter(key for each in runs for key in each.warnings)
    findings = {key: finding for each in runs for key, finding in each.warnings.items()}
    elsewhere = {key for each in others for key in each.warnings}
    return [
        findings[key] for key, n in counts.items() if 2 * n > len(runs) and key not in elsewhere
    ]


def _rows(before: Sequence[Score], after: Sequence[Score]) -> Iterator[Contrast]:
    """The whole pool, then each group that has anyone or is new, with its members."""

    def contrast(name: str, depth: int, is_group: bool) -> Contrast:
        old, new = (
            tuple(run.tallies.get(name, Tally()) for run in side) for side in (before, after)
        )
        return Contrast(name=name, depth=depth, is_group=is_group, before=old, after=new)

    runs = [*before, *after]
    group_of = {name: group for run in runs for name, group in run.groups.items()}
    members: dict[str, list[str]] = {}
    for name, group in sorted(group_of.items()):
        members.setdefault((group or "").lower(), []).append(name)
    inhabited = {key for group in members for key in lineage(group)}
    groups = {name for run in runs for name in run.tallies} - {WHOLE_POOL, *group_of}

    yield contrast(WHOLE_POOL, 0, is_group=True)
    for group in sorted(groups, key=lambda name: (name == ROOT, name.lower().split("."))):
        row = contrast(group, group.count("."), is_group=True)
        is_new_or_gone = None in row.shift("quota")
        if group.lower() in inhabited or (is_new_or_gone and group != ROOT):
            yield row
        yield from (contrast(name, row.depth + 1, False) for name in members.get(group.lower(), ()))
    yield from (contrast(name, 0, is_group=False) for name in members.get("", ()))
