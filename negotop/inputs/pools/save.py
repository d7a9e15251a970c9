"""Writes a snapshot folder. It appears whole or not at all."""

import os
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from negotop import __version__
from negotop.classad.ads import write_ads
from negotop.classad.classads import Ad
from negotop.errors import NegotopError
from negotop.inputs.histories import IN_A_SNAPSHOT
from negotop.inputs.pools.past import WEEK, ask_for_history
from negotop.inputs.pools.rules import without_pool_addresses
from negotop.inputs.pools.snapshot import FORMAT, MADE_BY, NOTES, schedd_file
from negotop.inputs.pools.survey import Survey
from negotop.past.history_ads import PastJobs
from negotop.pool.addresses import without_address
from negotop.pool.config.settings import Config
from negotop.pool.dumps import Dumps


class Saved(NamedTuple):
    dumps: Dumps
    past_jobs: int
    history_lacks: list[str]


def save_snapshot(survey: Survey, folder: Path, with_history: bool = False) -> Saved:
    """The folder is readable by its owner alone, since it names users and hosts."""
    _refuse_to_overwrite(folder)
    past: list[Ad] = []
    lacks: list[str] = []

    def ask(wanted: set[str]) -> list[Ad]:
        survey.progress("asking the schedds for their history")
        reader = PastJobs(wanted, Counter())
        past[:], lacks[:] = ask_for_history(survey, reader, time.time() - WEEK)
        return past

    try:
        draft = Path(tempfile.mkdtemp(prefix=f".{folder.name}.", dir=folder.parent))
        try:
            if with_history:
                survey.other_jobs = ask
            dumps = survey.take().dumps
            survey.progress("writing")
            for name, lines in _files(dumps, past, survey.directory.spelling).items():
                with (draft / name).open("w", encoding="utf-8", errors="backslashreplace") as file:
                    file.writelines(lines)
                    file.flush()
                    os.fsync(file.fileno())
            _refuse_to_overwrite(folder)
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise NegotopError(f"cannot write {folder}: {error.strerror}") from None
    return Saved(dumps, len(past), lacks)


def _refuse_to_overwrite(folder: Path) -> None:
    if os.path.lexists(folder):
        raise NegotopError(f"{folder} already exists, and is left alone")


def _files(dumps: Dumps, past: list[Ad], spelling: dict[str, str]) -> dict[str, Iterable[str]]:
    submitters = (without_address(ad, "scheddipaddr") for ad in dumps.submitters or [])
    files: dict[str, Iterable[str]] = {
        "slots.ads": write_ads(dumps.slots, spelling),
        "jobs.ads": write_ads(map(without_pool_addresses, dumps.jobs), spelling),
        "submitters.ads": write_ads(submitters, spelling),
        "schedds.ads": write_ads(map(without_pool_addresses, dumps.schedds), spelling),
        NOTES: [
            f"format: {FORMAT}\n",
            f"{MADE_BY} {__version__}\n",
            *(f"missing: {remark}\n" for remark in dumps.remarks),
        ],
    }
    if past:
        files[f"{IN_A_SNAPSHOT}.ads"] = write_ads(map(without_pool_addresses, past), spelling)
    if dumps.accounts is not None:
        files["userprio.ads"] = write_ads(dumps.accounts, spelling)
    if dumps.config is not None:
        files["config"] = _lines(dumps.config)
    for schedd, config in dumps.schedd_configs.items():
        files[schedd_file(schedd, "config")] = _lines(config)
    for schedd, records in dumps.user_records.items():
        files[schedd_file(schedd, "users.ads")] = write_ads(records, spelling)
    return files


def _lines(config: Config) -> list[str]:
    return [_statement(knob, setting.text) for knob, setting in config.settings.items()]


def _statement(knob: str, value: str) -> str:
    if "\n" in value:
        return f"{knob} @=end\n{value}\n@end\n"
    return f"{knob} = {value}\n"
