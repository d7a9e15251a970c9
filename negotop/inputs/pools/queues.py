"""The questions that a survey puts to each schedd."""

import re
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from negotop.classad import syntax
from negotop.classad.classads import Ad, string
from negotop.errors import NegotopError
from negotop.inputs.pools import allowlist
from negotop.inputs.pools.directory import Directory
from negotop.inputs.pools.roll_call import RollCall
from negotop.inputs.pools.settings import schedds_config
from negotop.model import versions
from negotop.pool.config.settings import Config
from negotop.pool.notes import Note, Topic
from negotop.readable import listing

AT_ONCE = 4
IDLE, NOT_IDLE = "JobStatus == 1", "JobStatus != 1"
_HIDDEN = '"<REDACTED>"'
Answer = TypeVar("Answer")


class Queues:
    """A schedd that does not answer is named in `silent`, and asked no more."""

    def __init__(
        self, directory: Directory, schedds: list[Ad], roll: RollCall, call_all: bool = True
    ) -> None:
        """`call_all` finds a hung schedd first, since some questions may rightly take minutes."""
        self._directory = directory
        self._roll = roll
        by_name = {string(ad, "name") or "": ad for ad in schedds}
        self.silent = roll.silent_among(by_name, call_all)  # with what went wrong
        self._schedds = {name: ad for name, ad in by_name.items() if name not in self.silent}
        self._most_jobs = directory.most_jobs()
        self.remarks: dict[Note | str, None] = {}

    def failures(self, loss: str = "the jobs of {} are missing") -> list[Note]:
        return [
            Note(f"{loss.format(name)}: {error}", Topic.SILENT_SCHEDD, (name,))
            for name, error in self.silent.items()
        ]

    def __len__(self) -> int:
        return len(self._schedds)

    def configs(self) -> dict[str, Config]:
        """Of those that give theirs."""

        def ask(schedd: Ad) -> Config | None:
            with suppress(NegotopError):  # where that matters, the default is said to be assumed
                return schedds_config(self._directory, schedd)
            return None

        return {name.lower(): config for name, config in self.ask_each(ask) if config}

    def user_records(self, waiting: Collection[str | None]) -> dict[str, list[Ad]]:
        """Of the users and projects that have a limit of their own.

        A limit can matter only on the schedds that have jobs `waiting`.
        """
        refusals: dict[str, str] = {}

        def ask(schedd: Ad) -> list[Ad]:
            version = versions.parse_version(string(schedd, "condorversion"))
            if not version or version < versions.USERS_OWN_LIMITS:
                return []
            try:
                return allowlist.only(self._directory.limited_users(schedd), allowlist.USER)
            except NegotopError as error:
                refusals[string(schedd, "name") or ""] = str(error)
                return []

        records = {name.lower(): found for name, found in self.ask_each(ask) if found}
        names = sorted(name for name in refusals if name in waiting)
        if names:
            text = f"the users' own limits on {listing(names)} are not known: {refusals[names[0]]}"
            self.remarks[Note(text, Topic.USERS_LIMITS, tuple(names))] = None
        return records

    def jobs(self, constraint: str, names: set[str], grouped: bool = False) -> list[Ad]:
        projection = sorted(names - allowlist.UNIQUE_TO_A_JOB if grouped else names)

        def ask(schedd: Ad) -> list[Ad]:
            return self._directory.jobs(schedd, projection, constraint, grouped)

        jobs: list[Ad] = []
        for schedd, ads in self.ask_each(ask):
            self._roll.note_answer(schedd)
            kept = allowlist.only(ads, names)
            self._note_restrictions(schedd, kept)
            for ad, job in zip(ads, kept, strict=True):
                identity = identity_of(ad, schedd)
                jobs.append({**job, **identity} if identity else job)
        return jobs

    def ask_each(self, ask: Callable[[Ad], Answer]) -> Iterator[tuple[str, Answer]]:
        """The answers by the schedd's name, of those that give one."""
        began = last_answer = time.monotonic()

        def timed(schedd: Ad) -> Answer:
            nonlocal last_answer
            answer = ask(schedd)
            last_answer = time.monotonic()
            return answer

        with ThreadPoolExecutor(AT_ONCE) as workers:
            replies = {name: workers.submit(timed, ad) for name, ad in self._schedds.items()}
        ended = time.monotonic()
        self._roll.waited += ended - last_answer
        for name, reply in replies.items():
            try:
                yield name, reply.result()
            except NegotopError as error:
                self.silent[name] = str(error)
                self._roll.note_failure(name, str(error), ended - began)
                del self._schedds[name]

    def _note_restrictions(self, schedd: str, jobs: list[Ad]) -> None:
        if len(jobs) == self._most_jobs:
            cut = f"RESTD_MAX_JOBS = {len(jobs)} cut the queue of {schedd} short"
            note = Note(f"{cut}, so jobs are missing", Topic.QUEUE_CUT_SHORT, (schedd,))
            self.remarks[note] = None
        if any(_HIDDEN in job.values() for job in jobs):
            self.remarks["RESTD_HIDE_JOB_ATTRS hides attributes that matching reads"] = None


def identity_of(job: Ad, schedd: str) -> dict[str, str]:
    """A grouped ad has JobIds = "3.0 ... 3.7" and a JobCount in place of a ProcId."""
    identity = {}
    procs = re.findall(r"\d+\.(\d+)", string(job, "jobids") or "")
    if procs:
        identity = {
            "procid": procs[0],
            "lastprocid": procs[-1],
            "jobcount": job.get("jobcount", "0"),
        }
    if "globaljobid" not in job:
        identity["globaljobid"] = syntax.quote(f"{schedd}#")
    return identity
