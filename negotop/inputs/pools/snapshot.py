"""Reads a snapshot: a folder of the dumps that HTCondor's own tools print."""

import re
from collections.abc import Sequence
from pathlib import Path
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


def load_snapshot(folder: Path, negotiator: str | None = None) -> Pool:
    classads.load()
    with reading(folder):
        files = {path.name.lower(): path for path in folder.iterdir()}
    notes = _notes(files.get(NOTES.lower()))
    spelling: dict[str, str] = {}
    # A tool that failed leaves an empty file, which says no more than a missing one.
    dumps = Dumps(
        slots=_required(folder, files, "slots", "name", spelling),
        jobs=_required(folder, files, "jobs", "procid", spelling),
        submitters=_ads(files, "submitters", "name") or None,
        accounts=_ads(files, "userprio", "name") or None,
        schedds=_ads(files, "schedds", "name") or [],
        config=_config(files, "config"),
        by_stock_tools=MADE_BY not in notes,
        remarks=re.findall(r"(?m)^missing: (.+)", notes),
        spelling=spelling,
    )
    _add_schedds_own(dumps, files)
    _choose_config(dumps, negotiator)
    _choose_accounts(dumps, negotiator)
    return assemble(dumps, str(folder))


def _add_schedds_own(dumps: Dumps, files: dict[str, Path]) -> None:
    for found in filter(None, map(_OF_A_SCHEDD.match, files)):
        schedd = unquote(found["schedd"]).lower()
        if found["part"] == "users":
            dumps.user_records[schedd] = _ads(files, found[0], "user") or []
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


def _required(
    folder: Path, files: dict[str, Path], part: str, identity: str, spelling: dict[str, str]
) -> list[Ad]:
    """An empty file is an empty queue, or a pool with no machines."""
    ads = _ads(files, part, identity, spelling)
    if ads is None:
        raise NegotopError(
            f"{folder} has no {part}; save them with `{_COMMANDS[part]} > {part}.ads`"
        )
    return ads


def _config(files: dict[str, Path], name: str) -> Config | None:
    path = _only(files, [f"{name}{packed}" for packed in _PACKED])
    config = Config.parse(read_text(path), str(path)) if path else None
    return config if config and config.settings else None


def _ads(
    files: dict[str, Path], part: str, identity: str, spelling: dict[str, str] | None = None
) -> list[Ad] | None:
    path = _only(
        files, [f"{part}.{form}{packed}" for form in ("ads", "json") for packed in _PACKED]
    )
    return read_ads(read_chunks(path, limits.DUMP), str(path), identity, spelling) if path else None


def _only(files: dict[str, Path], names: Sequence[str]) -> Path | None:
    found = [files[name] for name in names if name in files]
    if len(found) > 1:
        raise NegotopError(
            f"{found[0].parent} has both {found[0].name} and {found[1].name}; remove one"
        )
    return found[0] if found else None


def _notes(path: Path | None) -> str:
    text = read_text(path) if path else ""
    version = re.search(r"(?m)^format: (\d{1,9})\s*$", text)
    if version and int(version[1]) > FORMAT:
        raise NegotopError(
            f"{path} says that this is snapshot format {version[1]}; upgrade negotop to read it"
        )
    return text
