"""Changes to a pool, in words."""

from collections.abc import Iterable, Iterator

from negotop.model.changes import RESTART, SILENT, VERSION, Change, ChangeKind
from negotop.readable import clip, count, listing, short

_TOLD_APART = 2  # changes of one kind; more make one line
_LONGEST_VALUE = 100
_MANY = {
    ChangeKind.KNOB: "knobs were changed",
    ChangeKind.ACCOUNT: "factors, floors or ceilings were set",
    ChangeKind.MACHINE_POLICY: "changes were made to machines' START or RANK",
    ChangeKind.DAEMON: "daemons restarted, went silent or came back",
}


def change_lines(changes: Iterable[Change]) -> Iterator[str]:
    """Of one cycle."""
    by_kind: dict[ChangeKind, list[Change]] = {}
    for change in changes:
        by_kind.setdefault(change.kind, []).append(change)
    for kind, alike in by_kind.items():
        if len(alike) <= _TOLD_APART or kind not in _MANY:
            yield from map(change_in_words, alike)
        else:
            names = list(dict.fromkeys(name for change in alike for name in change.subjects))
            yield f"{len(alike):,} {_MANY[kind]}: {listing(names)}."


def change_in_words(change: Change) -> str:
    names = listing(change.subjects)
    match change.kind:
        case ChangeKind.KNOB:
            return f"On {change.what}, {names} {_went(change)}."
        case ChangeKind.ACCOUNT:
            return f"The {change.what} of {short(names)} {_went(change)}."
        case ChangeKind.MACHINE_POLICY:
            return f"On {names}, {change.what} {_went(change)}."
        case ChangeKind.DAEMON:
            return _of_a_daemon(change)
    verb = "joined" if change.kind is ChangeKind.MACHINES_JOINED else "left"
    who = (
        names
        if len(change.subjects) == 1
        else f"{count(len(change.subjects), 'machine')} ({names})"
    )
    return f"{who} {verb} the pool, which went from {change.before} to {change.after} cores."


def _went(change: Change) -> str:
    before, after = (each and _quoted(each) for each in (change.before, change.after))
    if before and after:
        return f"went from {before} to {after}"
    return f"was set to {after}" if after else f"was unset; it had been {before}"


def _quoted(value: str) -> str:
    return f"`{clip(value, _LONGEST_VALUE)}`" if " " in value else clip(value, _LONGEST_VALUE)


def _of_a_daemon(change: Change) -> str:
    kind = change.subject.partition(" ")[0]
    names = listing([each.partition(" ")[2] for each in change.subjects])
    daemon = f"The {kind} on {names}"
    if change.what == VERSION:
        return f"{daemon} went from HTCondor {change.before} to {change.after}."
    if change.what == RESTART:
        return f"{daemon} restarted."
    return f"{daemon} stopped answering." if change.after == SILENT else f"{daemon} answers again."
