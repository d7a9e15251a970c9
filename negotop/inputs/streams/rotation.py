"""The files of one log: finding them, telling what each is, and putting them in order."""

import re
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from negotop.errors import NegotopError
from negotop.inputs.files import decoder, read_blocks, reading
from negotop.log.identify import complaint, looks_like, read_opening

_SUFFIX = re.compile(r"[.-](old|\d{1,4}|\d{8}(?:T\d{6}|\d\d)?)(?:\.gz)?|\.gz")
_OPENING = 16 * 1024


class LogFile(NamedTuple):
    path: Path
    start: datetime | None
    only_matches: bool
    opening: str
    size: int


def rotated_beside(path: Path) -> list[Path]:
    try:
        names = [other.name for other in path.parent.iterdir()]
    except OSError:  # a folder may let its files be read and not be listed
        names = [f"{path.name}.old"] if path.with_name(f"{path.name}.old").exists() else []
    fitting = (name for name in names if name.startswith(path.name) and _SUFFIX.fullmatch(name, len(path.name)))
    return sorted(map(path.with_name, fitting), key=_age_by_name)


def match_log_beside(path: Path) -> Path | None:
    stem, found, suffix = path.name.partition("NegotiatorLog")
    beside = path.with_name(f"{stem}MatchLog{'' if _SUFFIX.fullmatch(suffix) else suffix}")
    return beside if found and beside.is_file() else None


def examine(path: Path) -> LogFile:
    if path.is_dir():
        raise NegotopError(f"{path} is a folder; name a log in it, or give a snapshot to `negotop sim` or --pool")
    with reading(path), path.open("rb") as file:
        opening = decoder().decode(next(read_blocks(file, path), b"")[:_OPENING])
        status = path.stat()
    seen = read_opening(opening, datetime.fromtimestamp(status.st_mtime))
    if not seen.recognised and looks_like(opening):
        raise NegotopError(complaint(str(path), opening))
    only_matches = seen.only_matches or (not seen.recognised and "MatchLog" in path.name)
    return LogFile(path, seen.start, only_matches, opening, status.st_size)


def in_order(files: list[LogFile]) -> list[LogFile]:
    """Oldest first, and a file that is a copy of another's beginning left out."""
    distinct: list[LogFile] = []
    for file in sorted(files, key=lambda file: (-len(file.opening), file.path.suffix != ".gz", -file.size)):
        copied = len(file.opening) > 1000 and any(other.opening.startswith(file.opening) for other in distinct)
        if not copied and not any(file.path.samefile(other.path) for other in distinct):
            distinct.append(file)
    distinct.sort(key=lambda file: _age_by_name(file.path))
    if all(file.start or not file.opening for file in distinct):
        distinct.sort(key=lambda file: file.start or datetime.max)
    return distinct


def _age_by_name(path: Path) -> tuple[int, int]:
    """Beside dated files .old is the oldest; numbered ones count backwards; the plain name is the newest."""
    found = re.search(rf"(?:{_SUFFIX.pattern})$", path.name)
    suffix = found[1] if found else None
    if not suffix:
        return 2, 0
    if suffix == "old":
        return 0, 0
    return 1, -int(suffix) if len(suffix) <= 4 else int(suffix.replace("T", ""))
