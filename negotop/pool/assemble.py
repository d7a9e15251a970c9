"""Makes a Pool of raw ads: checks that they are what they should be, and says what was assumed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from negotop.classad import syntax
from negotop.classad.classads import Ad, number, string
from negotop.classad.columns import ByName, columns_of
from negotop.errors import NegotopError
from negotop.model import versions
from negotop.model.codes import Reality
from negotop.model.names import DEDICATED
from negotop.pool import cards
from negotop.pool.collector_order import in_collectors_order
from negotop.pool.config.local_names import negotiators_beside
from negotop.pool.config.settings import LEFT_OUT, Config, Setting
from negotop.pool.config.unknown_macros import ALL_OTHERS
from negotop.pool.crosscheck import QueueCheck, once_each
from negotop.pool.dumps import Dumps, negotiators_of
from negotop.pool.jobs import Job, job_from, schedd_named_by
from negotop.pool.notes import Note, Topic, schedds_in
from negotop.pool.schedds import Schedd, ScheddReader
from negotop.pool.state import Pool
from negotop.pool.submitters import (
    SubmitterAd,
    account_from,
    count_submitters,
    submitter_from,
    unnumbered,
)
from negotop.readable import listing

_LATEST_TIME = 2**33
_NUMBERS = ("ClusterId", "ProcId", "IdleJobs", "Priority")
_PLAIN_OF_A_JOB = ("ClusterId", "ProcId", "JobStatus", "JobUniverse")
_NEEDED_OF_A_JOB = ("ClusterId", "ProcId", "Requirements", "User")
_CHECKED_OF_A_JOB = (*_PLAIN_OF_A_JOB, "ServerTime", "GlobalJobId")
_NAMING_A_SUBMITTER = (
    "jobuniverse",
    "wantparallelscheduling",
    "scheduler",
    "accountinggroup",
    "user",
    "owner",
)
_RESPELT = re.compile(r'\d+\.\d*|"\d+"')


def assemble(dumps: Dumps, source: str) -> Pool:
    accounts = unnumbered(dumps.accounts or [])
    of_slots = _require(source, "slot", dumps.slots, ("Name", "Requirements"), ("Cpus",))
    of_jobs = _require(source, "job", dumps.jobs, _NEEDED_OF_A_JOB, _CHECKED_OF_A_JOB)
    _require(source, "submitter", dumps.submitters or [], ("Name", "IdleJobs"))
    _require(source, "schedd", dumps.schedds, ("Name",))
    _require(source, "userprio", accounts, ("Name", "Priority"))
    _require_plain(source, of_jobs, of_slots)

    remarks = [*dumps.remarks, *_assumptions(dumps)]
    slots = cards.all_inlined(once_each(dumps.slots, "slot", of_slots["name"], remarks))
    submitters = _submitters(dumps.submitters or [], remarks)
    jobs = _jobs(once_each(dumps.jobs, "job", _job_ids(of_jobs), remarks), submitters)
    if dumps.submitters is None:
        submitters = count_submitters(jobs, slots)
    elif dumps.by_stock_tools:
        submitters = in_collectors_order(submitters)
    check = QueueCheck(submitters, jobs, _whole_queues(dumps))
    config = _with_version(dumps, source, remarks)
    reader = ScheddReader(dumps, config, source)
    schedds = _schedds(reader, submitters, jobs)
    notes = [*_about_priorities(dumps), *check.notes(), *reader.notes]
    silent = schedds_in(dumps.notes, Topic.SILENT_SCHEDD)
    offering = sorted({ad.schedd for ad in submitters if ad.idle} - set(silent))
    assumed = [name for name in offering if not schedds[name].knobs_are_known]
    if assumed and dumps.config:
        text = f"no schedd config for {listing(assumed)}: HTCondor's defaults are assumed"
        notes.append(Note(text, Topic.SCHEDDS_KNOBS, tuple(assumed)))
    return Pool(
        slots=tuple(slots),
        jobs=jobs,
        submitters=submitters,
        schedds=schedds,
        accounts={account.name: account for account in map(account_from, accounts)},
        config=config,
        now=_taken_at([*dumps.schedds, *slots], jobs),
        remarks=(*remarks, *(note.text for note in notes)),
        unseen=check.unseen(),
        silent_schedds=silent,
        spelling=dumps.spelling,
        reality=Reality.OBSERVED,
        last_cycle=_last_cycle(dumps.accounts or []),
        has_config=dumps.config is not None,
        notes=(*dumps.notes, *notes),
        schedd_hosts=_schedd_hosts(dumps),
        other_negotiators=_other_negotiators(dumps, config),
    )


def _schedd_hosts(dumps: Dumps) -> dict[str, str]:
    return {string(ad, "name") or "": string(ad, "machine") or "" for ad in dumps.schedds}


def _whole_queues(dumps: Dumps) -> set[str]:
    """The schedds that gave negotop all their jobs. A dump by hand may be of any part of them."""
    if dumps.by_stock_tools:
        return set()
    partial = schedds_in(dumps.notes, Topic.SILENT_SCHEDD, Topic.QUEUE_CUT_SHORT)
    return _schedd_hosts(dumps).keys() - partial


def _other_negotiators(dumps: Dumps, config: Config) -> tuple[str, ...]:
    with_accounts = dumps.negotiators - negotiators_of(dumps.accounts or [])
    return tuple(sorted(with_accounts) or negotiators_beside(config))


def _last_cycle(accounts: list[Ad]) -> int | None:
    """The accountant is brought up to date as each cycle begins."""
    updates = (number(ad, "lastupdate") for ad in accounts)
    return int(max((each for each in updates if each < _LATEST_TIME), default=0)) or None


def _submitters(ads: list[Ad], remarks: list[str]) -> tuple[SubmitterAd, ...]:
    keys = [(ad["name"], ad.get("scheddname")) for ad in ads]
    return tuple(map(submitter_from, once_each(ads, "submitter", keys, remarks)))


def _job_ids(of_jobs: ByName) -> list[tuple[str | None, ...]]:
    pairs = zip(of_jobs["globaljobid"], of_jobs["user"], strict=True)
    origins = [global_id or user for global_id, user in pairs]
    return list(zip(origins, of_jobs["clusterid"], of_jobs["procid"], strict=True))


def _assumptions(dumps: Dumps) -> Iterator[str]:
    if not dumps.slots:
        yield "no slots: no machine is in the pool, unless condor_status failed"
    if dumps.config is None:
        yield "no config: HTCondor's defaults are assumed, so there are no groups"


def _about_priorities(dumps: Dumps) -> Iterator[Note]:
    if dumps.submitters is None:
        text = "no submitter ads: idle and running jobs are counted from the jobs and slots"
        yield Note(text, Topic.PRIORITIES)
    if dumps.accounts is None:
        text = "no priorities: everyone is taken to be new, with the best priority"
        yield Note(text, Topic.PRIORITIES)


def _jobs(ads: list[Ad], submitters: Sequence[SubmitterAd]) -> tuple[Job, ...]:
    """A schedd's ACCOUNTING_DOMAIN shows in the names of its submitters."""
    domains: defaultdict[str, set[str]] = defaultdict(set)
    for each in submitters:
        if "@" in each.name and not each.name.startswith(DEDICATED):
            domains[each.schedd].add(each.name.rpartition("@")[2])
    domain_of = {schedd: min(names) for schedd, names in domains.items() if len(names) == 1}
    schedds = {each.schedd for each in submitters}
    only_schedd = min(schedds) if len(schedds) == 1 else ""
    jobs = []
    submitter_of: dict[tuple[str | None, ...], str] = {}
    schedd_of_each = [schedd_named_by(ad) or only_schedd for ad in ads]
    keys = zip(schedd_of_each, *columns_of(ads, _NAMING_A_SUBMITTER).values(), strict=True)
    for ad, key in zip(ads, keys, strict=True):
        schedd, submitter = key[0], submitter_of.get(key)
        if submitter:
            jobs.append(Job(f"{ad['clusterid']}.{ad['procid']}", submitter, schedd, ad))
            continue
        jobs.append(job_from(ad, schedd, domain_of.get(schedd)))
        if all(map(syntax.is_literal, filter(None, key[1:]))):
            submitter_of[key] = jobs[-1].submitter
    return tuple(jobs)


def _with_version(dumps: Dumps, source: str, remarks: list[str]) -> Config:
    """The negotiator's config. If it names no version, a schedd's is the nearest thing to it."""
    config = dumps.config or Config({LEFT_OUT: Setting(ALL_OTHERS, source)})
    if config.text("CONDOR_VERSION"):
        return config
    texts = {string(ad, "condorversion") for ad in [*dumps.schedds, *(dumps.submitters or [])]}
    version = max(filter(None, map(versions.parse_version, texts)), default=None)
    if version:
        remarks.append(f"no version: the negotiator is taken to be {version}, as a schedd is")
        return config.changed({"CONDOR_VERSION": str(version)}, source)
    remarks.append(f"no version: the rules of HTCondor {versions.DEFAULT} are assumed")
    return config


def _schedds(
    reader: ScheddReader, submitters: Sequence[SubmitterAd], jobs: Sequence[Job]
) -> dict[str, Schedd]:
    ads: defaultdict[str, list[SubmitterAd]] = defaultdict(list)
    queues: defaultdict[str, list[Job]] = defaultdict(list)
    for ad in submitters:
        ads[ad.schedd].append(ad)
    for job in jobs:
        queues[job.schedd].append(job)
    return {name: reader.read(name, ads[name], queues[name]) for name in sorted({*ads, *queues})}


def _require(
    source: str, kind: str, ads: list[Ad], names: Sequence[str], others: Sequence[str] = ()
) -> ByName:
    """Returns their columns, and those of the `others`, which an ad may lack."""
    columns = columns_of(ads, map(str.lower, (*names, *others)))
    for name in names:
        numeric = name in _NUMBERS
        texts = set(columns[name.lower()])
        if None not in texts and not (numeric and any(text and text[0] == '"' for text in texts)):
            continue
        for place, text in enumerate(columns[name.lower()]):
            if text is None:
                fault = f"has no {name}; is the file whole, and the right one?"
            elif numeric and text[0] == '"':
                fault = f"has {name} in quotes"
            else:
                continue
            ad = ads[place]
            called = string(ad, "name") or string(ad, "globaljobid") or f"number {place + 1}"
            raise NegotopError(f"{source}: the {kind} ad {called} {fault}")
    return columns


def _require_plain(source: str, of_jobs: ByName, of_slots: ByName) -> None:
    """The tools write these as whole numbers, but an export may not."""
    for name in _PLAIN_OF_A_JOB:
        for text in filter(None, set(of_jobs[name.lower()])):
            if _RESPELT.fullmatch(text):
                raise NegotopError(f"{source}: a job ad has {name} = {text}, not a whole number")
    for text in filter(None, set(of_jobs["servertime"])):
        if text.isdecimal() and len(text) > len(str(_LATEST_TIME)):
            raise NegotopError(f"{source}: a job ad has ServerTime = {text}, not in seconds")
    if any(text.startswith('"') for text in filter(None, set(of_slots["cpus"]))):
        raise NegotopError(f"{source}: a slot ad has Cpus in quotes")


def _taken_at(daemons: list[Ad], jobs: tuple[Job, ...]) -> int:
    texts = {job.ad.get("servertime") for job in jobs}
    texts |= {ad.get("mycurrenttime") for ad in daemons}
    times = (number({"time": text}, "time") for text in texts if text)
    return int(max((time for time in times if 0 < time < _LATEST_TIME), default=0))
