"""Reads job histories from files: a schedd's own, its epochs, or a folder with one for each job."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from negotop.classad import classads
from negotop.errors import NegotopError
from negotop.inputs.files import FITS_THE_CACHE, SUFFIXES, read_pieces, reading
from negotop.model.runs import PastJob
from negotop.past.history_ads import PastJobs
from negotop.past.history_text import history_jobs

if TYPE_CHECKING:
    from negotop.past.gathering import Gathering

IN_A_SNAPSHOT = "history"
_ROTATED = re.compile(r"\.(\d{8}T\d{6}|old|\d{1,3})(\.gz|\.bz2|\.xz)?")
# As in PER_JOB_HISTORY_DIR and JOB_EPOCH_HISTORY_DIR.
_OF_ONE_JOB = re.compile(
    r"(history\.(\d+\.\d+|.+#\d+\.\d+#\d+)|job\.(runs\.)?\d+\.\d+\.ads)(\.gz|\.bz2|\.xz)?"
)
_OPENING = re.compile(r"\s*(?:\[|\{|\*\*\* |-- |[A-Za-z_]\w* = )")
_TOLD_EVERY = 5000  # jobs


def in_snapshot(folder: Path) -> Path | None:
    forms = (f"{IN_A_SNAPSHOT}.{form}" for form in ("ads", "json"))
    paths = (folder / f"{form}{packed}" for form in forms for packed in ("", *SUFFIXES))
    return next(filter(Path.exists, paths), None)


def with_rotations(names: Sequence[str]) -> list[Path]:
    """A schedd renames a full history to history.20261231T031500, and begins another."""
    paths: list[Path] = []
    for path in map(Path, names):
        paths.append(path)
        with reading(path):
            beside = sorted(path.parent.iterdir())
        alike = (each for each in beside if each.name.startswith(path.name))
        paths += [each for each in alike if _ROTATED.fullmatch(each.name[len(path.name) :])]
    return list(dict.fromkeys(paths))


def per_job_files(folder: Path) -> list[Path]:
    with reading(folder):
        return sorted(each for each in folder.iterdir() if _OF_ONE_JOB.fullmatch(each.name))


def is_history(path: Path) -> bool:
    """Whether a file begins as a list of ads does, or a folder has files of single jobs."""
    if path.is_dir():
        return bool(per_job_files(path))
    return path.is_file() and _OPENING.match(next(read_pieces(path), "")) is not None


def gather_files(
    paths: Iterable[Path], gathering: "Gathering", progress: Callable[[str], object]
) -> None:
    read = 0

    def counted(jobs: Iterable[PastJob]) -> Iterator[PastJob]:
        nonlocal read
        for job in jobs:
            read += 1
            if read % _TOLD_EVERY == 0:
                progress(f"reading the history: {read:,} jobs")
            yield job

    progress("reading the history")
    for path in paths:
        gathering.add_file(counted(jobs_in(path, gathering.reader)))


def jobs_in(path: Path, reader: PastJobs) -> Iterator[PastJob]:
    """Those of a file, in its order. Those of a folder, as they ended."""
    classads.load()
    if not path.is_dir():
        return history_jobs(_pieces(path), str(path), reader)
    files = per_job_files(path)
    if not files:
        raise NegotopError(
            f"{path} is a folder with no file of a single job, such as history.12.0; name the "
            "history file itself"
        )
    jobs = (job for file in files for job in history_jobs(_pieces(file), str(file), reader))
    return iter(sorted(jobs, key=lambda job: job.left))


def _pieces(path: Path) -> Iterator[str]:
    for piece in read_pieces(path, FITS_THE_CACHE):
        if "\0" in piece[:64]:
            raise NegotopError(f"{path} is binary or UTF-16; save it as UTF-8")
        yield piece
