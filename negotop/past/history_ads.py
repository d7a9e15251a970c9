"""Makes a PastJob of a job's ad: from a history, from an epoch history or from the queue."""

import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from math import ceil, log10
from typing import NamedTuple

from msgspec import ValidationError

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad, number, string
from negotop.errors import NegotopError
from negotop.model.runs import LATEST, JobKind, PastJob, Stage
from negotop.past.life import ATTRIBUTES, Life, evaluated_life, life_of, setbacks_of
from negotop.pool.jobs import UNMATCHED_UNIVERSES, charged_name, is_parallel, schedd_named_by
from negotop.pool.slot_ads import amount

_SIZES = ("requestmemory", "requestdisk")
_OF_ITS_SLOT = (
    *("cpusprovisioned", "machineattrcpus0", "machineattrslotweight0"),
    *("remotepool", "lastremotepool", "managed", "leavejobinqueue"),
)
_OF_ITS_GPUS = ("gpusaverageusage", "gpususage")  # the second is the name in the manual
_OF_ITS_MEMORY = ("memoryusage", "residentsetsize")
OF_ITS_LIFE = ATTRIBUTES.union(
    _OF_ITS_SLOT,
    _OF_ITS_GPUS,
    ("globaljobid", "remotehost", "lastremotehost", "exitbysignal", "epochadtype"),
    ("memoryusage", "memoryprovisioned", "diskprovisioned"),
)
# These are no part of a kind. The three that are let through may be what an expression reads.
_OWN = OF_ITS_LIFE.union(_SIZES) - {"numjobstarts", *_OF_ITS_MEMORY}
OF_ITS_OWNER = frozenset(
    """
    owner user accountinggroup acctgroup jobuniverse wantparallelscheduling maxhosts requestcpus
    requestgpus jobmaterializelimit jobmaterializemaxidle
    """.split()  # noqa: SIM905
)
FOR_MATCHING = frozenset(
    """
    requirements rank requestmemory requestdisk concurrencylimits scheduler jobprio
    prejobprio1 prejobprio2 postjobprio1 postjobprio2 projectname maxjobretirementtime
    jobmaxvacatetime successcheckpointexitcode
    """.split()  # noqa: SIM905
)
_PLAIN_NUMBERS = {name.lower(): name for name in ("ClusterId", "ProcId", "JobStatus", "QDate")}
_RESOURCES = ("cpus", "memory", "disk")
_LONGEST_LEAD = 120  # seconds; after a longer time, the first match cannot have led to the start
_MOST_REMEMBERED = 20_000
_MOST_SLOTS = 2**16
_MOST_DIGITS = 15
_IN_THE_QUEUE = (Stage.RUNNING, Stage.IDLE, Stage.HELD)
_Texts = tuple[str | None, ...]


class BadExpression(NegotopError):
    pass


class NamesUnread(Exception):
    """A job's expressions name attributes that were not being read. They now are."""


class _Sorted(NamedTuple):
    """A job's kind, and the sizes that it asks for by an expression."""

    kind: JobKind
    memory: int | None
    disk: int | None


class PastJobs:
    def __init__(self, wanted: Collection[str] | None, left_out: Counter[str]) -> None:
        """`wanted` are the attributes that the pool's expressions read. None keeps no ads."""
        self.wanted = wanted
        self._roots = OF_ITS_OWNER if wanted is None else OF_ITS_OWNER.union(FOR_MATCHING, wanted)
        self.names = set(OF_ITS_LIFE | self._roots)  # grows with what the jobs' expressions name
        self.left_out = left_out  # jobs, by the reason
        self._kept = tuple(sorted(self._roots - _OWN))
        self._telling = (*self._kept, *_OF_ITS_SLOT)
        self._kinds: dict[tuple[object, ...], JobKind] = {}
        self._by_texts: dict[_Texts, _Sorted] = {}  # as they were written
        self._checked: set[str] = set()
        self._numbers: dict[int, int] = {}

    def learn(self, ad: Ad) -> bool:
        """Whether its expressions name attributes that were not being read."""
        named = set()
        roots = self._roots & ad.keys()
        for name, text in classads.needed_by(ad, roots).items():
            if text not in self._checked and not text.isdecimal():
                problem = classads.fault(text)
                if problem:
                    raise BadExpression(f"{name}: {problem}")
                self._checked.add(text)
                named |= {each for scope, each in syntax.references(text) if scope != "target"}
        more = named.difference(self._kept, _OWN)
        if more:
            self._kept += tuple(sorted(more))
            self._telling = (*self._kept, *_OF_ITS_SLOT)
            self._by_texts.clear()
            self.names |= more
        return bool(more)

    def of(self, ads: Iterable[Ad], now: int | None = None) -> Iterator[PastJob]:
        """Of ads that have all that their expressions name. `now` is when a queue was read."""
        for ad in ads:
            try:
                job = self.job(ad, now)
            except NamesUnread:
                job = self.job(ad, now)
            if job:
                yield job

    def job(self, ad: Ad, now: int | None = None) -> PastJob | None:
        """None if it is left out. Raises NamesUnread if its ad may lack what it names."""
        try:
            life = life_of(ad)
        except ValidationError:
            misspelt = _misspelt_number(ad)
            if misspelt:
                self.left_out[misspelt] += 1
                return None
            life = evaluated_life(ad)
        stage = life.stage()
        left = now if now is not None and stage in _IN_THE_QUEUE else life.ended()
        if not life.qdate or not left or not ("user" in ad or "owner" in ad):
            if ad.get("epochadtype", '"EPOCH"') == '"EPOCH"':  # the others are notes on a run
                self.left_out["with no owner or no dates"] += 1
            return None
        if self.wanted is None:
            return _timed(self._sorted_once(ad).kind, ad, life, stage, left)
        memory, disk = ad.get("requestmemory", ""), ad.get("requestdisk", "")
        is_memory_plain, is_disk_plain = _is_whole(memory), _is_whole(disk)
        known = self._sorted_once(
            ad,
            None if is_memory_plain else memory and memory + ad.get("memoryprovisioned", ""),
            None if is_disk_plain else disk and disk + ad.get("diskprovisioned", ""),
        )
        job = _timed(known.kind, ad, life, stage, left)
        job.memory = int(memory) if is_memory_plain else known.memory
        job.disk = int(disk) if is_disk_plain else known.disk
        self._share_the_numbers(job)
        return job

    def _sorted_once(self, ad: Ad, memory: str | None = None, disk: str | None = None) -> _Sorted:
        """`memory` and `disk` are all that decides those requests, if they are expressions."""
        schedd = ad.get("globaljobid", "").partition("#")[0]
        texts = (schedd, memory, disk, *map(ad.get, self._telling))
        known = self._by_texts.get(texts)
        if not known:
            if self.learn(ad):
                raise NamesUnread
            if len(self._by_texts) > _MOST_REMEMBERED:
                self._by_texts.clear()
            known = self._by_texts[texts] = self._sorted(ad)
        return known

    def _share_the_numbers(self, job: PastJob) -> None:
        """The jobs of a cluster have the same, and there may be a million in memory."""
        shared = self._numbers.setdefault
        job.cluster = shared(job.cluster, job.cluster)
        job.submitted = shared(job.submitted, job.submitted)
        job.queued = job.submitted if job.queued == job.submitted else job.queued
        job.memory = job.memory and shared(job.memory, job.memory)

    def _sorted(self, ad: Ad) -> _Sorted:
        sizes = {f"request{name}": _request(ad, name) for name in _RESOURCES}
        own = {**ad, **{name: text for name, text in sizes.items() if text}}
        needed = classads.needed_by(own, self._roots & own.keys())
        numbers = {name: int(needed[name]) for name in _SIZES if _is_whole(needed.get(name, ""))}
        names = (name for name in (*self._kept, *_SIZES) if name in needed and name not in numbers)
        shared = {name: sys.intern(needed[name]) for name in names}
        if "numjobstarts" in shared:
            shared["numjobstarts"] = "0"
        shared.setdefault("user", shared.get("owner", '""'))
        shared.setdefault("requirements", "true")
        key = (schedd_named_by(ad), *shared.items(), *map(ad.get, _OF_ITS_SLOT))
        if key not in self._kinds:
            if len(self._kinds) > _MOST_REMEMBERED:
                self._kinds.clear()
            self._kinds[key] = _kind_of(ad, shared)
        return _Sorted(self._kinds[key], *map(numbers.get, _SIZES))


def _timed(kind: JobKind, ad: Ad, life: Life, stage: Stage, left: int) -> PastJob:
    submitted, latest = life.qdate, life.latest_start(stage)
    if left < submitted:
        left = submitted
    job = PastJob(kind, life.clusterid, life.procid, submitted, submitted, left, stage)
    on, last_on = ad.get("remotehost"), ad.get("lastremotehost")
    if latest and life.ends_in_a_run(stage):
        job.start = latest if latest < left else left
        job.slot = _slot_name(on or last_on)
    if not life.is_plain() or (latest and job.start is None):
        job.setbacks = setbacks_of(life, stage, left, (_slot_name(on), _slot_name(last_on)))
    elif life.firstjobmatchdate and 0 <= latest - life.firstjobmatchdate <= _LONGEST_LEAD:
        job.lead = latest - life.firstjobmatchdate
    if life.jobmaterializedate or life.deferraltime:
        put_off = max(submitted, life.jobmaterializedate, life.deferraltime)
        job.queued = min(put_off, job.start or left)
    is_by_a_signal = life.exitsignal and ad.get("exitbysignal") == "true"
    job.exit_code = -(life.exitsignal or 0) if is_by_a_signal else life.exitcode
    if "memoryusage" in ad or life.residentsetsize:
        job.memory_used = _memory_used(ad, life)
    if life.remoteusercpu or life.remotesyscpu:
        job.cpu_used = round(life.remoteusercpu + life.remotesyscpu)
    elif job.memory_used and "remoteusercpu" in ad:
        job.cpu_used = 0  # a machine that measures nothing writes 0 for the memory too
    if kind.gpus:
        job.gpus_used = _gpus_used(ad)
    return job


def _kind_of(ad: Ad, shared: dict[str, str]) -> JobKind:
    given = number(ad, "cpusprovisioned") or number(ad, "machineattrcpus0")
    cores = max(1, ceil(given or number(shared, "requestcpus", 1)))
    nodes = max(1, int(number(shared, "maxhosts"))) if is_parallel(shared) else 1
    is_routed = ad.get("managed") == '"External"'
    return JobKind(
        schedd=sys.intern(schedd_named_by(ad)),
        submitter=sys.intern(charged_name(shared)),
        ad=shared,
        cores=cores * nodes,
        weight=number(ad, "machineattrslotweight0", cores) * nodes,
        gpus=max(0, number(shared, "requestgpus")) * nodes,
        pool=string(ad, "remotepool") or string(ad, "lastremotepool") or "",
        takes_a_slot=ad.get("jobuniverse") not in UNMATCHED_UNIVERSES and not is_routed,
        may_leave_late=may_leave_late(ad),
    )


def may_leave_late(ad: Ad) -> bool:
    return ad.get("leavejobinqueue", "false").lower() != "false"


def _is_whole(text: str) -> bool:
    return text.isdecimal() and len(text) <= _MOST_DIGITS


@lru_cache(_MOST_SLOTS)
def _slot_name(text: str | None) -> str | None:
    name = syntax.unquote(text)
    return name and sys.intern(name)


def _memory_used(ad: Ad, life: Life) -> int | None:
    """MemoryUsage is nearly always an expression that rounds ResidentSetSize up to MB."""
    text = ad.get("memoryusage", "")
    return (int(text) if _is_whole(text) else ceil(life.residentsetsize / 1024)) or None


def _gpus_used(ad: Ad) -> float | None:
    """Only a machine that monitors its GPUs gives this."""
    figures = (number(ad, name, -1) for name in _OF_ITS_GPUS)
    return next((each for each in figures if 0 <= each < LATEST), None)


def _misspelt_number(ad: Ad) -> str | None:
    """A reason to leave it out. A schedd writes these plainly, but an export may not."""
    for name, spelt in _PLAIN_NUMBERS.items():
        text = ad.get(name, "0")
        if not text.isdecimal():
            fault = "in quotes" if text.startswith('"') else "not a whole number"
            return f"whose {spelt} is {fault}"
    if len(ad.get("qdate", "")) > len(str(LATEST)):
        return "whose QDate is not in seconds"
    return None


def _request(ad: Ad, resource: str) -> str | None:
    """In place of an expression, which reads usage that has changed since the job was matched."""
    text = ad.get(f"request{resource}")
    if text is None or text.isdecimal():
        return None
    before_it_ran = {name: ad[name] for name in ad if name not in _OF_ITS_MEMORY}
    asked = max(number(each, f"request{resource}", -1) for each in (ad, before_it_ran))
    given = number(ad, f"{resource}provisioned", -1)
    known = [each for each in (asked, given) if each > 0]
    if not known:
        return None
    if resource != "disk":
        return amount(min(known))
    step = 10 ** int(log10(max(1, min(known))))  # or hardly two jobs would be alike
    return amount(ceil(min(known) / step) * step)
