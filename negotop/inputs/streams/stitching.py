"""Puts the files of one log in order, and leaves out what two of them both hold."""

import os
from datetime import datetime
from functools import lru_cache
from itertools import groupby, pairwise, permutations

from negotop.errors import UsageError
from negotop.inputs.streams.log_file import LogFile
from negotop.inputs.streams.overlap import Overlap, overlap_of
from negotop.inputs.streams.rotation import (
    adjoin,
    age_by_name,
    age_on_disk,
    is_current,
    is_numbered,
)
from negotop.inputs.streams.tail import Part
from negotop.model.clock import hour_of, is_clock_change, is_night
from negotop.readable import stamp

_A_COPY = 1000  # characters in common at the start, which two rotations never have


def in_order(files: list[LogFile]) -> list[LogFile]:
    """Oldest first. An empty file is of use only if it is the one that will grow."""
    by_name = sorted(files, key=lambda file: (age_by_name(file.path), -file.status.st_size))
    ordered: list[LogFile] = []
    for file in by_name:
        named_twice = any(os.path.samestat(file.status, other.status) for other in ordered)
        if not named_twice and (file.opening or file is by_name[-1]):
            ordered.append(file)
    if not all(file.start for file in ordered if file.opening):
        return ordered
    ordered.sort(key=lambda file: file.start or datetime.max)
    hours = groupby(ordered, key=lambda file: file.start and hour_of(file.start))
    by_time = [file for _, within in hours for file in _through_a_clock_change(list(within))]
    return _through_a_wrong_clock(by_time)


def _through_a_wrong_clock(files: list[LogFile]) -> list[LogFile]:
    """One log's own name and its rotations' numbers hold even if the clock was set back."""
    if len({file.family for file in files}) != 1:
        return files
    by_name = sorted(files, key=lambda file: age_by_name(file.path))
    if by_name == files or any(_repeated(*pair) for pair in pairwise(files)):
        return files
    numbered = (file for file in by_name if is_numbered(file.path))
    files = [next(numbered) if is_numbered(file.path) else file for file in files]
    return sorted(files, key=lambda file: is_current(file.path))


def _through_a_clock_change(files: list[LogFile]) -> list[LogFile]:
    """Files that begin in one hour. If it came round twice, their stamps cannot order them."""
    opening = files[0].start
    if len(files) == 1 or not opening or not is_night(opening):
        return files
    disagree = any(_clash(earlier, later) for earlier, later in pairwise(files))
    rotated_as_it_changed = any(
        one.family == other.family and _changes_between(one, other)
        for one, other in permutations(files, 2)
    )
    if not disagree and not rotated_as_it_changed and not any(map(_goes_back, files)):
        return files

    def age(file: LogFile) -> tuple[object, ...]:
        others = (other for other in files if other is not file)
        sees_the_change = _goes_back(file) or any(_changes_between(file, other) for other in others)
        return age_on_disk(file.path, file.status.st_mtime), not sees_the_change

    return sorted(files, key=age)


def _changes_between(earlier: LogFile, later: LogFile) -> bool:
    return bool(earlier.end and later.start and is_clock_change(earlier.end, later.start))


def _goes_back(file: LogFile) -> bool:
    return bool(file.start and file.end and file.end < file.start)


def stitch(files: list[LogFile]) -> list[Part]:
    """`files` are in order. Raises if two of them tell different stories of the same time."""
    previous = files[0]
    parts = [Part(previous.path)]
    for file in files[1:]:
        repeated = _repeated(previous, file)
        if repeated and repeated.is_all:
            continue
        if repeated:
            parts.append(Part(file.path, skip=repeated.characters))
        elif _lies_within(previous, file):
            parts[-1] = parts[-1]._replace(path=file.path)
        else:
            _require_one_negotiator(previous, file)
            parts.append(Part(file.path, after_seam=not adjoin(previous.path, file.path)))
        previous = file
    return parts


def _lies_within(earlier: LogFile, later: LogFile) -> bool:
    """Two files that begin in the same second may be in the wrong order."""
    if earlier.start != later.start or earlier.family == later.family:
        return False
    repeated = _repeated(later, earlier)
    return repeated is not None and repeated.is_all


def _clash(earlier: LogFile, later: LogFile) -> bool:
    """Whether they cover some of the same time, with different lines."""
    if not earlier.end or not later.start:
        return False
    both_begin_cycles = all("Started Negotiation" in file.opening for file in (earlier, later))
    overlap = later.start < earlier.end or (later.start == earlier.start and both_begin_cycles)
    return overlap and not _repeated(earlier, later)


def _require_one_negotiator(earlier: LogFile, later: LogFile) -> None:
    if earlier.family == later.family or not _clash(earlier, later):
        return
    if not _changes_between(earlier, later):
        raise UsageError(
            f"{earlier.path} and {later.path} both cover {stamp(later.start)} with different "
            "lines, so they seem to be two negotiators' logs; name the files of one"
        )


@lru_cache(maxsize=8)
def _repeated(earlier: LogFile, later: LogFile) -> Overlap | None:
    return overlap_of(earlier, later) if _may_overlap(earlier, later) else None


def _may_overlap(earlier: LogFile, later: LogFile) -> bool:
    shorter, longer = sorted((earlier.opening, later.opening), key=len)
    if len(shorter) > _A_COPY and longer.startswith(shorter):
        return True
    rotations = earlier.family == later.family
    if (rotations and earlier.is_packed) or not later.start or not earlier.end:
        return False
    if rotations:
        return later.start < earlier.end and not _changes_between(earlier, later)
    return later.start <= earlier.end or _goes_back(earlier)
