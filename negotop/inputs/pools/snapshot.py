"""Reads a snapshot: a folder of the dumps that HTCondor's own tools print."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol
from urllib.parse import quote, unquote

from negotop import limits
from negotop.classad import classads
from negotop.classad.ads import read_ads
from negotop.classad.classads import Ad, string
from negotop.errors import NegotopError
from negotop.inputs.files import SUFFIXES, read_chunks, read_text, reading
from negotop.inputs.pools.directory import choose_negotiator
from negotop.pool.assemble import assemble
from negotop.pool.config.local_names import for_negotiator, other_negotiators
from negotop.pool.config.settings import LEFT_OUT, Config, Setting
from negotop.pool.config.unknown_macros import ALL_OTHERS
from negotop.pool.dumps import Dumps
from negotop.pool.state import Pool
from negotop.readable import listing

FORMAT = 1
NOTES = "NOTES"
MADE_BY = "made by: negotop"
_PACKED = ("", *SUFFIXES)
_OF_A_SCHEDD = re.compile(r"schedd-(?P<schedd>.+)\.(?P<part>config|users)(?=\.|$)")
_COMMANDS = {"slots": "condor_status -long", "jobs": "condor_q -global -allusers -long"}


def schedd_file(schedd: str, part: str) -> str:
    return f"schedd-{quote(schedd, safe='@')}.{part}"


class Files(Protocol):
    """Those of a snapshot, wherever they are kept."""

    name: str

    def names(self) -> Iterable[str]:
        """In lower case."""

    def text(self, name: str) -> tuple[str, str] | None:
        """With what to call the file in a message."""

    def ads(self, part: str, identity: str, spelling: dict[str, str]) -> list[Ad] | None:
        """`part` is the file's name without its ending. `spelling` is filled in."""


class Folder:
    def __init__(self, folder: Path) -> None:
        self.name = str(folder)
        with reading(folder):
            self._files = {path.name.lower(): path for path in folder.iterdir()}

    def names(self) -> Iterable[str]:
        return self._files

    def text(self, name: str) -> tuple[str, str] | None:
        path = self._only([f"{name}{packed}" for packed in _PACKED])
        return (read_text(path), str(path)) if path else None

    def ads(self, part: str, identity: str, spelling: dict[str, str]) -> list[Ad] | None:
        forms = (f"{part}.{form}" for form in ("ads", "json"))
        path = self._only([f"{form}{packed}" for form in forms for packed in _PACKED])
        if not path:
            return None
        return read_ads(read_chunks(path, limits.DUMP), str(path), identity, spelling)

    def _only(self, names: Sequence[str]) -> Path | None:
        found = [self._files[name] for name in names if name in self._files]
        if len(found) > 1:
            raise NegotopError(
                f"{self.name} has both {found[0].name} and {found[1].name}; remove one"
            )
        return found[0] if found else None


def load_snapshot(folder: Path, negotiator: str | None = None) -> Pool:
    return assemble(dumps_in(Folder(folder), negotiator), str(folder))


def dumps_in(files: Files, negotiator: str | None = None) -> Dumps:
    classads.load()
    notes = _notes(files)
    spelling: dict[str, str] = {}
    # A tool that failed leaves an empty file, which says no more than a missing one.
    dumps = Dumps(
        slots=_required(files, "slots", "name", spelling),
        jobs=_required(files, "jobs", "procid", spelling),
        submitters=files.ads("submitters", "name", {}) or None,
        accounts=files.ads("userprio", "name", {}) or None,
        schedds=files.ads("schedds", "name", {}) or [],
        config=_config(files, "config"),
        by_stock_tools=MADE_BY not in notes,
        remarks=re.findall(r"(?m)^missing: (.+)", notes),
        spelling=spelling,
    )
    _add_schedds_own(dumps, files)
    _choose_config(dumps, negotiator)
    _choose_accounts(dumps, negotiator)
    return dumps


def _add_schedds_own(dumps: Dumps, files: Files) -> None:
    for found in filter(None, map(_OF_A_SCHEDD.match, files.names())):
        schedd = unquote(found["schedd"]).lower()
        if found["part"] == "users":
            dumps.user_records[schedd] = files.ads(found[0], "user", {}) or []
            if not dumps.user_records[schedd]:
                dumps.remarks.append(
                    f"{found.string} is empty, so no user is taken to have a limit"
                )
            continue
        config = _config(files, found[0])
        if config:
            dumps.schedd_configs[schedd] = config


def _choose_config(dumps: Dumps, negotiator: str | None) -> None:
    if not dumps.config:
        return
    if not dumps.by_stock_tools:  # up to 0.4.0, negotop did not name the knobs that it left out
        dumps.config = dumps.config.over({LEFT_OUT: Setting(ALL_OTHERS, NOTES)})
    others = other_negotiators(dumps.config)
    if negotiator:
        dumps.config = for_negotiator(dumps.config, negotiator)
    elif others:
        dumps.remarks.append(
            f"the config also has knobs for {listing(others)}; these are the main negotiator's, "
            "and --negotiator chooses another"
        )


def _choose_accounts(dumps: Dumps, negotiator: str | None) -> None:
    """The collector's copies are those of every negotiator."""
    names = {string(ad, "negotiatorname") or "" for ad in dumps.accounts or []} - {""}
    if len(names) < 2 or not dumps.accounts:
        return
    config = dumps.config or Config()
    wanted = config.text("NEGOTIATOR_NAME") or negotiator
    name = choose_negotiator(names, wanted, config.text("FULL_HOSTNAME"))
    dumps.accounts = [ad for ad in dumps.accounts if string(ad, "negotiatorname") in (name, None)]


def _required(files: Files, part: str, identity: str, spelling: dict[str, str]) -> list[Ad]:
    """An empty file is an empty queue, or a pool with no machines."""
    ads = files.ads(part, identity, spelling)
    if ads is None:
        raise NegotopError(
            f"{files.name} has no {part}; save them with `{_COMMANDS[part]} > {part}.ads`"
        )
    return ads


def _config(files: Files, name: str) -> Config | None:
    file = files.text(name)
    config = Config.parse(*file) if file else None
    return config if config and config.settings else None


def _notes(files: Files) -> str:
    text, source = files.text(NOTES.lower()) or ("", "")
    version = re.search(r"(?m)^format: (\d{1,9})\s*$", text)
    if version and int(version[1]) > FORMAT:
        raise NegotopError(
            f"{source} says that this is snapshot format {version[1]}; upgrade negotop to read it"
        )
    return text
