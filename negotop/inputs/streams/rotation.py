"""What the names of a log's files tell: which belong together, and which is older."""

import re
from pathlib import Path

from negotop.inputs.files import SUFFIXES

_PACKED = "|".join(map(re.escape, SUFFIXES))
_ROTATED = re.compile(rf"(?:[.-](old|\d{{1,4}}|\d{{8}}(?:T\d{{6}}|\d\d)?))?(?:{_PACKED})?$")
_OLD, _ROTATION, _CURRENT = range(3)


def _split(path: Path) -> tuple[str, str]:
    """The name of the log, and what rotation added to it."""
    found = _ROTATED.search(path.name)
    assert found
    return path.name[: found.start()], found[1] or ""


def family_of(path: Path) -> Path:
    """The same for all the rotations of one log."""
    return path.parent.resolve() / _split(path)[0]


def rotated_beside(path: Path) -> list[Path]:
    """Oldest first."""
    try:
        others = list(path.parent.iterdir())
    except OSError:  # a folder may let its files be read and not be listed
        others = [old for old in [path.with_name(f"{path.name}.old")] if old.exists()]
    rotated = [other for other in others if other != path and _split(other)[0] == path.name]
    return sorted(rotated, key=age_by_name)


def match_log_beside(path: Path) -> Path | None:
    name, _ = _split(path)
    beside = path.with_name(name.replace("NegotiatorLog", "MatchLog", 1) or path.name)
    return beside if "NegotiatorLog" in name and beside.is_file() else None


def is_current(path: Path) -> bool:
    """Whether it has the name that the daemon writes to."""
    return family_of(path).name == path.name


def is_numbered(path: Path) -> bool:
    suffix = _split(path)[1]
    return suffix.isdecimal() and len(suffix) <= 4


def age_by_name(path: Path) -> tuple[int, int]:
    """Oldest first: .old, which takes the overflow; numbers downward, or dates; the log."""
    _, suffix = _split(path)
    if not suffix:
        return _CURRENT, 0
    if suffix == "old":
        return _OLD, 0
    if is_numbered(path):
        return _ROTATION, -int(suffix)
    return _ROTATION, int(suffix.replace("T", ""))


def age_on_disk(path: Path, written: float) -> tuple[int, float, int]:
    """The same, but a time of day in a name goes back with the clocks, and the file's does not."""
    kind, order = age_by_name(path)
    return kind, written if "T" in _split(path)[1] else 0, order


def adjoin(earlier: Path, later: Path) -> bool:
    """Whether their numbers show that no file is missing between them."""
    number, following = _split(earlier)[1], _split(later)[1]
    if family_of(earlier) != family_of(later) or not is_numbered(earlier):
        return False
    if not following:
        return int(number) <= 1
    return following.isdecimal() and int(following) == int(number) - 1
