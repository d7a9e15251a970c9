"""Fetches a whole pool: its slots, idle jobs, submitters, accounts and knobs."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import filterfalse

from negotop.errors import NegotopError
from negotop.inputs.pools import allowlist
from negotop.inputs.pools.directory import LOCATION, Directory, Query, choose_negotiator
from negotop.pool import knobs, syntax
from negotop.pool.assemble import assemble
from negotop.pool.classads import Ad, string
from negotop.pool.config import Config
from negotop.pool.slot_ads import resources
from negotop.pool.state import Pool
from negotop.words import count, listing

_SAMPLES = 30
_SAMPLED_BY = ("slottype", "state", "requirements", "start", "machineresources", "condorversion")
_ROUNDS = 8
_UNSET = "Not defined"  # what a daemon answers for a knob that is empty
_AT_ONCE = 4  # schedds


@dataclass
class Dumps:
    slots: list[Ad] = field(default_factory=list)
    jobs: list[Ad] = field(default_factory=list)
    submitters: list[Ad] = field(default_factory=list)
    accounts: list[Ad] | None = None
    knobs: dict[str, str] | None = None
    missing: list[str] = field(default_factory=list)

    def pool(self, source: str) -> Pool:
        config = None if self.knobs is None else Config().changed(self.knobs, source)
        return assemble(
            source, self.slots, self.jobs, self.submitters, self.accounts, config, self.missing
        )


@dataclass
class Survey:
    directory: Directory
    negotiator: str | None = None
    host: str | None = None  # where the negotiator is expected, if the pool has several
    grouped: bool = False  # one ad for each run of like jobs: enough to explain, not to negotiate
    also: str | None = None  # a constraint for jobs to fetch even if they are not idle
    progress: Callable[[str], object] = lambda _: None

    def take(self) -> Dumps:
        dumps = Dumps()
        self.progress("asking the collector")
        negotiators, schedds, submitters, kinds = self.directory.ads(
            Query("negotiator", LOCATION),
            Query("schedd", LOCATION),
            Query("submitter", sorted({*allowlist.SUBMITTER, "scheddipaddr"})),
            Query("startd", ("name", *_SAMPLED_BY)),
        )
        dumps.submitters = sorted(submitters, key=_listed_order)
        self._ask_negotiator(negotiators, dumps)
        waiting = {ad.get("scheddname") for ad in submitters if ad.get("idlejobs") != "0"}
        # A submitter ad can lag behind its queue, so on a small pool every schedd is asked.
        if not self.also and len(schedds) > _AT_ONCE:
            schedds = [ad for ad in schedds if ad.get("name") in waiting]
        self._ask_for_slots_and_jobs(kinds, schedds, dumps)
        dumps.slots.sort(key=_listed_order)
        return dumps

    def _ask_negotiator(self, negotiators: list[Ad], dumps: Dumps) -> None:
        by_name = {string(ad, "name") or "": ad for ad in negotiators}
        name = choose_negotiator(set(by_name), self.negotiator, self.host)
        self.progress("asking the negotiator")
        try:
            if name is None:
                raise NegotopError("the collector knows of no negotiator")
            values = self.directory.knobs(by_name[name], allowlist.KNOBS)
            dumps.knobs = {
                knob: "" if value == _UNSET else " ".join(value.split())
                for knob, value in sorted(values.items())
                if not knobs.is_limit(knob.upper()) or re.fullmatch(r"[\d.e+ ]+", value)
            }
            dumps.accounts = allowlist.only(
                self.directory.accounts(by_name[name], patient=True), allowlist.ACCOUNT
            )
        except NegotopError as error:
            dumps.missing.append(str(error))

    def _ask_for_slots_and_jobs(self, kinds: list[Ad], schedds: list[Ad], dumps: Dumps) -> None:
        """Each answer may name more attributes, so ask until none does."""
        config = Config().changed(dumps.knobs or {}, self.directory.name)
        expressions = (*knobs.POLICY_EXPRESSIONS, *knobs.SLOT_EXPRESSIONS)
        policy = set(filter(None, map(config.text, expressions)))
        samples = self._sample(kinds)
        slot_names = {
            *allowlist.SLOT,
            *_of_resources(kinds, "", "totalslot", "child", "consumption"),
        }
        # Any expression in a slot can make a job attribute significant, even one that matching
        # never reads.
        slot_names |= {
            name for ad in samples for name, text in ad.items() if syntax.references(text)
        }
        job_names = {*allowlist.JOB, *_of_resources(kinds, "request")}
        asked_slots: set[str] = set()
        asked_jobs: set[str] = set()
        dumps.slots = allowlist.only(samples, slot_names)
        for _ in range(_ROUNDS):
            of_slots, of_jobs = policy | _texts(dumps.slots), _texts(dumps.jobs)
            slot_names |= allowlist.named_by(of_slots, True) | allowlist.named_by(of_jobs, False)
            job_names |= allowlist.named_by(of_jobs, True) | allowlist.named_by(of_slots, False)
            public_slot = set(filterfalse(allowlist.is_private, slot_names))
            public_job = set(filterfalse(allowlist.is_private, job_names))
            if public_job != asked_jobs:
                asked_jobs = public_job
                dumps.jobs = self._jobs(schedds, asked_jobs, dumps.missing)
            elif public_slot != asked_slots:
                asked_slots = public_slot
                self.progress(f"fetching {count(len(kinds), 'slot')}")
                dumps.slots = allowlist.only(
                    self.directory.ads(Query("startd", sorted(asked_slots)))[0], asked_slots
                )
            else:
                break
        private = sorted(filter(allowlist.is_private, slot_names | job_names))
        if private:
            dumps.missing.append(
                f"{listing(private)}: named by an expression, but private, so left out"
            )

    def _sample(self, kinds: list[Ad]) -> list[Ad]:
        one_of_each = {tuple(map(ad.get, _SAMPLED_BY)): ad["name"] for ad in kinds if "name" in ad}
        names = list(one_of_each.values())[:_SAMPLES]
        constraint = " || ".join(f"Name == {name}" for name in names)
        return self.directory.ads(Query("startd", (), constraint))[0] if names else []

    def _jobs(self, schedds: list[Ad], names: set[str], missing: list[str]) -> list[Ad]:
        """A schedd that does not answer is named in `missing`, and taken off the list."""
        constraint = "JobStatus == 1"
        if self.also:
            constraint += f" || ({self.also})"
        projection = sorted(names - allowlist.UNIQUE_TO_A_JOB if self.grouped else names)
        self.progress(f"fetching idle jobs from {count(len(schedds), 'schedd')}")
        with ThreadPoolExecutor(_AT_ONCE) as workers:
            replies = [
                workers.submit(self.directory.jobs, ad, projection, constraint, self.grouped)
                for ad in schedds
            ]
        jobs: list[Ad] = []
        for schedd, reply in zip(list(schedds), replies, strict=True):
            try:
                ads = reply.result()
            except NegotopError as error:
                missing.append(f"the jobs of {string(schedd, 'name')} are missing: {error}")
                schedds.remove(schedd)
                continue
            for ad, kept in zip(ads, allowlist.only(ads, names), strict=True):
                jobs.append({**kept, **_identity(ad, schedd)})
        return jobs


def _listed_order(ad: Ad) -> list[str]:
    """As condor_status lists them, so that the engine breaks ties the same way with either dump."""
    names = [string(ad, key) or "" for key in ("machine", "name")]
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(10), name) for name in names]


def _identity(job: Ad, schedd: Ad) -> dict[str, str]:
    """A grouped ad has JobIds = "3.0 ... 3.7" in place of a ProcId."""
    procs = re.findall(r"\d+\.(\d+)", string(job, "jobids") or "")
    identity = {"procid": procs[0], "lastprocid": procs[-1]} if procs else {}
    if "globaljobid" not in job:
        identity["globaljobid"] = syntax.quote(f"{string(schedd, 'name')}#")
    return identity


def _texts(ads: Iterable[Ad]) -> set[str]:
    return set().union(*(ad.values() for ad in ads))


def _of_resources(slots: list[Ad], *prefixes: str) -> set[str]:
    kinds = {slot.get("machineresources"): slot for slot in slots}.values()
    return {
        prefix + name for slot in [{}, *kinds] for name in resources(slot) for prefix in prefixes
    }
