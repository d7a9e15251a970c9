"""Reads a snapshot: a folder of the dumps that HTCondor's own tools print."""

import re
from collections.abc import Sequence
from pathlib import Path

from negotop import limits
from negotop.errors import NegotopError
from negotop.inputs.files import SUFFIXES, read_chunks, read_text, reading
from negotop.pool import classads
from negotop.pool.ads import read_ads
from negotop.pool.assemble import assemble
from negotop.pool.classads import Ad
from negotop.pool.config import Config
from negotop.pool.state import Pool

FORMAT = 1
NOTES = "NOTES"
_PACKED = ("", *SUFFIXES)
_COMMANDS = {"slots": "condor_status -long", "jobs": "condor_q -global -allusers -long"}


def load_snapshot(folder: Path) -> Pool:
    classads.load()
    with reading(folder):
        files = {path.name.lower(): path for path in folder.iterdir()}
    notes = _notes(files.get(NOTES.lower()))
    slots, jobs = _ads(files, "slots", "name"), _ads(files, "jobs", "procid")
    if not slots:
        raise _missing(folder, "slots")
    if jobs is None:  # an empty queue is an empty file
        raise _missing(folder, "jobs")
    config_file = _only(files, [f"config{packed}" for packed in _PACKED])
    config = Config.parse(read_text(config_file), str(config_file)) if config_file else None
    submitters, accounts = _ads(files, "submitters", "name"), _ads(files, "userprio", "name")
    # A tool that failed leaves an empty file, which says no more than a missing one.
    config = config if config and config.settings else None
    return assemble(str(folder), slots, jobs, submitters or None, accounts or None, config, notes)


def _missing(folder: Path, part: str) -> NegotopError:
    return NegotopError(f"{folder} has no {part}; save them with `{_COMMANDS[part]} > {part}.ads`")


def _ads(files: dict[str, Path], part: str, identity: str) -> list[Ad] | None:
    path = _only(
        files, [f"{part}.{form}{packed}" for form in ("ads", "json") for packed in _PACKED]
    )
    return read_ads(read_chunks(path, limits.DUMP), str(path), identity) if path else None


def _only(files: dict[str, Path], names: Sequence[str]) -> Path | None:
    found = [files[name] for name in names if name in files]
    if len(found) > 1:
        raise NegotopError(
            f"{found[0].parent} has both {found[0].name} and {found[1].name}; remove one"
        )
    return found[0] if found else None


def _notes(path: Path | None) -> list[str]:
    """What `negotop snapshot` had to leave out."""
    text = read_text(path) if path else ""
    version = re.search(r"(?m)^format: (\d{1,9})\s*$", text)
    if version and int(version[1]) > FORMAT:
        raise NegotopError(
            f"{path} says that this is snapshot format {version[1]}; upgrade negotop to read it"
        )
    return re.findall(r"(?m)^missing: (.+)", text)
