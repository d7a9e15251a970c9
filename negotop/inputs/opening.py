"""Opens the logs that the user named: files, a pipe or URLs."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from negotop import limits
from negotop.errors import UsageError
from negotop.inputs.files import is_url, read_pieces, reading
from negotop.inputs.logs import Log
from negotop.inputs.negotiators import Wanted, of_one_negotiator
from negotop.inputs.streams.log_file import LogFile
from negotop.inputs.streams.pipe import PipeStream
from negotop.inputs.streams.rotation import match_log_beside, rotated_beside
from negotop.inputs.streams.stitching import in_order, stitch
from negotop.inputs.streams.stream import Stream
from negotop.inputs.streams.tail import FileStream, Part
from negotop.log.dates import DateOrder, is_whole_date, same_date
from negotop.log.reader import Reader
from negotop.model.clock import HOUR

if TYPE_CHECKING:
    from negotop.inputs.web import Web

WORTHWHILE = 24 * limits.MB  # a smaller log is read before more processes could start


@dataclass(frozen=True, kw_only=True)
class Reach:
    """How much of a log is wanted."""

    follow: bool = False
    history: bool = False  # all the rotated files and the MatchLog that lie beside those named
    back_to: datetime | None = None  # or just the rotated files since then
    last_bytes: int | None = None  # of a log that is not followed, about that much of its end
    negotiator: Wanted | None = None


def open_log(names: Sequence[str], reach: Reach, web: Callable[[], "Web"]) -> Log:
    if any(map(is_url, names)):
        return _open_urls(names, reach, web())
    pipes = list(filter(_is_pipe, names))
    if not pipes:
        return _open_files([LogFile(Path(name)) for name in names], reach)
    if len(names) > 1:
        raise UsageError(
            f"{pipes[0]} is a pipe, which cannot be put in order with other logs; name it alone"
        )
    stream = _open_pipe(pipes[0])
    return Log(stream, _dates_of(stream))


def _is_pipe(name: str) -> bool:
    return name == "-" or Path(name).is_fifo() or Path(name).is_char_device()


def _open_pipe(name: str) -> PipeStream:
    with reading(name):
        if name == "-":
            return PipeStream(os.dup(0), "standard input")
        return PipeStream(os.open(name, os.O_RDONLY), name)


def _open_urls(names: Sequence[str], reach: Reach, web: "Web") -> Log:
    from negotop.inputs.streams.http import HttpStream

    url, *others = sorted(names, key=lambda name: "MatchLog" in name)
    if not all(map(is_url, names)) or len(others) > 1 or (others and "MatchLog" not in others[0]):
        raise UsageError("give one log's URL, and at most that of its MatchLog too")
    stream = HttpStream(web, url, reach.follow)
    matches = HttpStream(web, others[0], reach.follow) if others else None
    if reach.back_to:
        for each in filter(None, (stream, matches)):
            each.begin_with_rotations()
    dates = _dates_of(stream)
    return Log(stream, dates, matches=matches, adds_cycles=True, must_agree=not reach.follow)


def _dates_of(stream: Stream) -> DateOrder:
    return DateOrder(datetime.fromtimestamp(stream.written or time.time()))


def _open_files(named: list[LogFile], reach: Reach) -> Log:
    of_logs = {file.family for file in named if file.opening and not file.only_matches}
    logs = [file for file in named if file.family in of_logs or not file.only_matches]
    matches = [file for file in named if file not in logs]
    logs = _of_one_negotiator(logs, reach.negotiator)
    matches_are_named = bool(matches)
    if not logs:
        logs, matches = matches, []
    elif not matches:
        matches = _match_logs_beside(logs[0])
    rotated = _rotated(logs) if reach.history or reach.back_to else []
    rotated_matches = _rotated(matches) if reach.history or reach.back_to else []

    dates = _survey_dates([*logs, *rotated])
    for file in (*logs, *rotated, *matches, *rotated_matches):
        file.day_first = dates.day_first
    if reach.back_to and not reach.history:
        rotated = _since(rotated, reach.back_to - HOUR)
        rotated_matches = _since(rotated_matches, reach.back_to - HOUR)
    matches += rotated_matches
    logs = in_order([*logs, *rotated])
    stream = FileStream(_parts(logs, reach), reach.follow)
    in_parallel = (
        not reach.follow and stream.size > WORTHWHILE and is_whole_date(logs[0].first_stamp or "?")
    )
    return Log(
        stream,
        dates,
        matches=FileStream(_parts(in_order(matches), reach), reach.follow) if matches else None,
        adds_cycles=matches_are_named or reach.history,
        must_agree=matches_are_named and not reach.follow,
        surveyed=True,
        reader_class=_fastest_reader() if in_parallel else Reader,
        last_time=lambda: max(filter(None, (file.end for file in logs[-2:])), default=None),
    )


def _parts(files: list[LogFile], reach: Reach) -> list[Part]:
    if reach.last_bytes is None:
        return stitch(files)
    room = reach.last_bytes
    chosen: list[LogFile] = []
    for file in reversed(files):
        chosen.insert(0, file)
        room -= file.status.st_size
        if room <= 0 or file.is_packed:
            break
    first, *others = stitch(chosen)
    if room < 0 and not chosen[0].is_packed:
        first = first._replace(start=-room)
    return [first, *others]


def _fastest_reader() -> type[Reader]:
    from negotop.inputs.parallel import ParallelReader
    from negotop.inputs.workers import cores

    return ParallelReader if cores() > 1 else Reader


def _of_one_negotiator(files: list[LogFile], wanted: Wanted | None) -> list[LogFile]:
    """One log's rotations are one negotiator's, even if its host was renamed between them."""
    families: dict[Path, list[LogFile]] = {}
    for file in files:
        families.setdefault(file.family, []).append(file)
    names = {}
    for family in families.values():
        named = [file for file in in_order(family) if file.negotiator]
        names[str(family[0].path)] = named[-1].negotiator if named else None
    chosen = of_one_negotiator(names, wanted)
    return [
        file for family in families.values() if str(family[0].path) in chosen for file in family
    ]


def _match_logs_beside(log: LogFile) -> list[LogFile]:
    beside = match_log_beside(log.path)
    if not beside or not os.access(beside, os.R_OK):
        return []
    current = LogFile(beside)
    return [*_rotated([current]), current]


def _rotated(files: list[LogFile]) -> list[LogFile]:
    known = {file.path for file in files}
    paths = [path for file in files for path in rotated_beside(file.path) if path not in known]
    return [LogFile(path) for path in paths if os.access(path, os.R_OK)]


def _since(files: list[LogFile], moment: datetime) -> list[LogFile]:
    """The last file that began by then, and those after it."""
    files = in_order(files)
    begun = [place for place, file in enumerate(files) if file.start and file.start <= moment]
    return files[max(begun, default=0) :]


def _survey_dates(files: list[LogFile]) -> DateOrder:
    """From the ends of the files if that will do, and else from their first midnight."""
    dates = DateOrder(max(file.written for file in files))
    stamped = [file for file in files if file.first_stamp]
    for file in stamped:
        dates.see_stamp(file.first_stamp or "")
    if dates.is_settled or not stamped:
        return dates
    ordered = in_order(stamped)
    first, last = ordered[0].first_stamp, ordered[-1].last_stamp
    dates.see_end(last)
    if not first or not last or same_date(first, last):
        return dates
    dates.see_span(first, last)
    for piece in (piece for file in ordered for piece in read_pieces(file.path)):
        if dates.is_settled:
            break
        dates.see(piece)
    return dates
