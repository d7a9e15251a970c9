"""Holds each survey of a pool against the one before."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime

from msgspec.structs import replace

from negotop.model.changes import (
    ANSWERING,
    FACTOR,
    NEGOTIATOR,
    RESTART,
    SILENCE,
    SILENT,
    VERSION,
    Change,
    ChangeKind,
    Daemon,
    MachineOutline,
    Outline,
)
from negotop.model.runs import LATEST

_TURNOVER = 3600  # seconds
_OFTEN = 3  # surveys in that time that saw machines join, and as many that saw some leave
_MANY_PILOTS, _PART_OF_THE_PILOTS = 5, 0.2


class ChangeWatch:
    def __init__(self, known: Outline | None) -> None:
        self.known = known  # each part as it was last seen
        self._joins: deque[float] = deque(maxlen=_OFTEN)
        self._leaves: deque[float] = deque(maxlen=_OFTEN)

    def changes_in(self, seen: Outline) -> tuple[Change, ...]:
        known = self.known or seen
        daemons = {name: replace(each, answers=False) for name, each in known.daemons.items()}
        self.known = replace(
            seen,
            knobs=known.knobs | seen.knobs,
            accounts=known.accounts | seen.accounts,
            has_every_account=known.has_every_account or seen.has_every_account,
            machines={
                name: _still_known(known, name, each) for name, each in seen.machines.items()
            },
            daemons=daemons | seen.daemons,
        )
        return (
            *_of_knobs(known.knobs, seen.knobs),
            *_of_accounts(_as_newcomers(known, seen) | known.accounts, seen.accounts),
            *self._comings_and_goings(known.machines, seen.machines, seen.taken),
            *_together(_of_machines(known.machines, seen.machines)),
            *_of_daemons(known.daemons, self.known.daemons),
        )

    def _comings_and_goings(
        self, before: Mapping[str, MachineOutline], now: Mapping[str, MachineOutline], time: float
    ) -> Iterator[Change]:
        """Pilots are news only if their number jumps. Any that often come and go are pilots."""
        turns_over = all(
            len(times) == _OFTEN and times[0] > time - _TURNOVER
            for times in (self._joins, self._leaves)
        )
        every = {**before, **now}
        pilots = {name for name, each in every.items() if each.is_a_pilot or turns_over}
        joined, left = now.keys() - before.keys(), before.keys() - now.keys()
        gain = len(joined & pilots) - len(left & pilots)
        usual = max(_MANY_PILOTS, _PART_OF_THE_PILOTS * len(pilots & before.keys()))
        sides = (
            (ChangeKind.MACHINES_JOINED, joined, gain, self._joins),
            (ChangeKind.MACHINES_LEFT, left, -gain, self._leaves),
        )
        for kind, names, jump, times in sides:
            if names:
                times.append(time)
            news = names if jump >= usual else names - pilots
            if news:
                subjects = tuple(sorted(news))
                yield Change(kind=kind, subjects=subjects, before=_cores(before), after=_cores(now))


def _cores(machines: Mapping[str, MachineOutline]) -> str:
    return f"{sum(machine.cores for machine in machines.values()):.0f}"


def _still_known(known: Outline, name: str, machine: MachineOutline) -> MachineOutline:
    earlier = known.machines.get(name, machine)
    return replace(machine, policy=earlier.policy | machine.policy)


def _differences(
    before: Mapping[str, str], now: Mapping[str, str]
) -> Iterator[tuple[str, str | None, str | None]]:
    """An empty value is as good as none."""
    for name in sorted(before.keys() | now.keys()) if before != now else ():
        old, new = before.get(name) or None, now.get(name) or None
        if old != new:
            yield name, old, new


def _in_both(before: Collection[str], now: Collection[str]) -> list[str]:
    return sorted(name for name in now if name in before)


def _of_knobs(
    before: Mapping[str, dict[str, str]], now: Mapping[str, dict[str, str]]
) -> Iterator[Change]:
    for daemon in _in_both(before, now):
        for knob, old, new in _differences(before[daemon], now[daemon]):
            yield Change(kind=ChangeKind.KNOB, subjects=(knob,), what=daemon, before=old, after=new)


def _as_newcomers(known: Outline, seen: Outline) -> dict[str, dict[str, str]]:
    """The terms that new accounts would have if nobody had set any: a factor that a knob gives."""
    if not known.has_every_account:
        return {}
    knobs = seen.knobs.get(NEGOTIATOR, {})
    usual = {_as_a_number(text) for knob, text in knobs.items() if "PRIO_FACTOR" in knob and text}
    newcomers = {}
    for name in seen.accounts.keys() - known.accounts.keys():
        factor = seen.accounts[name].get(FACTOR, "")
        is_usual = _as_a_number(factor) in usual or None in usual or not usual
        newcomers[name] = {FACTOR: factor} if is_usual else {}
    return newcomers


def _as_a_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _of_accounts(
    before: Mapping[str, dict[str, str]], now: Mapping[str, dict[str, str]]
) -> Iterator[Change]:
    for name in _in_both(before, now):
        for term, old, new in _differences(before[name], now[name]):
            yield Change(
                kind=ChangeKind.ACCOUNT, subjects=(name,), what=term, before=old, after=new
            )


def _of_machines(
    before: Mapping[str, MachineOutline], now: Mapping[str, MachineOutline]
) -> Iterator[Change]:
    kind = ChangeKind.MACHINE_POLICY
    for name in _in_both(before, now):
        earlier, machine = before[name], now[name]
        if machine.is_a_pilot and earlier.startd != machine.startd:  # another has taken its name
            continue
        for slot in _in_both(earlier.policy, machine.policy):
            for knob, old, new in _differences(earlier.policy[slot], machine.policy[slot]):
                yield Change(kind=kind, subjects=(name,), what=knob, before=old, after=new)
        for change in _of_a_daemon(f"startd {name}", earlier.startd, machine.startd):
            # Each has its own times, which would keep the machines from sharing a line.
            yield replace(change, before=None, after=None) if change.what == RESTART else change


def _together(changes: Iterable[Change]) -> Iterator[Change]:
    """Those that differ only in their subject, as one."""
    alike: dict[Change, dict[str, None]] = {}
    for change in changes:
        alike.setdefault(replace(change, subjects=()), {})[change.subject] = None
    return (replace(change, subjects=tuple(names)) for change, names in alike.items())


def _of_daemons(before: Mapping[str, Daemon], now: Mapping[str, Daemon]) -> Iterator[Change]:
    for name in _in_both(before, now):
        yield from _of_a_daemon(name, before[name], now[name])


def _of_a_daemon(name: str, before: Daemon, now: Daemon) -> Iterator[Change]:
    change = Change(kind=ChangeKind.DAEMON, subjects=(name,))
    if before.version and now.version and before.version != now.version:
        yield replace(change, what=VERSION, before=before.version, after=now.version)
    elif before.started and now.started and before.started != now.started:
        yield replace(change, what=RESTART, before=_iso(before.started), after=_iso(now.started))
    elif before.answers and not now.answers:
        yield replace(change, what=SILENCE, before=ANSWERING, after=SILENT)
    elif now.answers and not before.answers:
        yield replace(change, what=SILENCE, before=SILENT, after=ANSWERING)


def _iso(seconds: int) -> str:
    return datetime.fromtimestamp(min(seconds, LATEST)).isoformat()
