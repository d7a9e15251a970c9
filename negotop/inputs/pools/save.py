"""Writes a snapshot folder. It appears whole or not at all."""

import os
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from negotop import __version__
from negotop.classad.ads import write_ads
from negotop.classad.classads import Ad
from negotop.errors import NegotopError
from negotop.inputs.histories import IN_A_SNAPSHOT
from negotop.inputs.pools.past import WEEK, ads_since
from negotop.inputs.pools.rules import without_pool_addresses
from negotop.inputs.pools.snapshot import FORMAT, MADE_BY, NOTES, schedd_file
from negotop.inputs.pools.survey import Survey
from negotop.model.kept import Ads, PoolFacts, SavedPool
from negotop.past.flocking import guests_of
from negotop.past.history_ads import PastJobs
from negotop.pool.addresses import without_address
from negotop.pool.config.settings import Config
from negotop.pool.dumps import Dumps
from negotop.pool.notes import Topic, schedds_in
from negotop.pool.state import Pool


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
        past[:], lacks[:] = ads_since(survey, wanted, time.time() - WEEK)
        return past

    try:
        draft = Path(tempfile.mkdtemp(prefix=f".{folder.name}.", dir=folder.parent))
        try:
            if with_history:
                survey.other_jobs = ask
            dumps = survey.take().dumps
            survey.progress("writing")
            history = {f"{IN_A_SNAPSHOT}.ads": past} if past else {}
            for name, part in {**files_of(dumps), **history}.items():
                lines = (
                    [part] if isinstance(part, str) else write_ads(part, survey.directory.spelling)
                )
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


def saved_pool(pool: Pool, dumps: Dumps, wanted: set[str]) -> SavedPool:
    """For a recording. `wanted` are the job attributes that the pool's expressions read."""
    files = {name.lower(): part for name, part in files_of(dumps).items()}
    ads = map(without_pool_addresses, dumps.jobs)
    queue = list(PastJobs(wanted, Counter()).of(ads, pool.now))
    facts = PoolFacts(
        taken=pool.now,
        schedds=sorted(pool.schedd_names),
        unread=list(schedds_in(pool.notes, Topic.SILENT_SCHEDD, Topic.QUEUE_CUT_SHORT)),
        guests=guests_of(pool, queue),
        spelling=dict(pool.spelling),
    )
    return SavedPool(facts=facts, parts=files, queue=queue)


def files_of(dumps: Dumps) -> dict[str, Ads | str]:
    """By name: the ads in each, or its text."""
    notes = [f"format: {FORMAT}", f"{MADE_BY} {__version__}"]
    notes += [f"missing: {remark}" for remark in dumps.remarks]
    files: dict[str, Ads | str] = {
        "slots.ads": dumps.slots,
        "jobs.ads": list(map(without_pool_addresses, dumps.jobs)),
        "submitters.ads": [without_address(ad, "scheddipaddr") for ad in dumps.submitters or []],
        "schedds.ads": list(map(without_pool_addresses, dumps.schedds)),
        NOTES: "".join(f"{note}\n" for note in notes),
    }
    if dumps.accounts is not None:
        files["userprio.ads"] = dumps.accounts
    if dumps.config is not None:
        files["config"] = _text_of(dumps.config)
    for schedd, config in dumps.schedd_configs.items():
        files[schedd_file(schedd, "config")] = _text_of(config)
    for schedd, records in dumps.user_records.items():
        files[schedd_file(schedd, "users.ads")] = records
    return files


def _text_of(config: Config) -> str:
    return "".join(_statement(knob, setting.text) for knob, setting in config.settings.items())


def _statement(knob: str, value: str) -> str:
    if "\n" in value:
        return f"{knob} @=end\n{value}\n@end\n"
    return f"{knob} = {value}\n"
