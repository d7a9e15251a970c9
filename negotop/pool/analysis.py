"""Compares a waiting job with the pool's machines: could it ever run, and if not, what is in the
way.
"""

from functools import cached_property

from msgspec.structs import replace

from negotop.model.codes import Verdict
from negotop.model.names import DEDICATED
from negotop.model.observed import Diagnosis
from negotop.pool import classads, syntax
from negotop.pool.barriers import barriers, caps_among
from negotop.pool.classads import Ad, number, string
from negotop.pool.jobs import Job, stands_for
from negotop.pool.masks import lowest, mask_of, members
from negotop.pool.questions import Side
from negotop.pool.slot_ads import (
    amount,
    children_by_parent,
    is_claimed,
    is_dynamic,
    is_partitionable,
    name_of,
    refilled,
)
from negotop.pool.state import Pool
from negotop.pool.table import SlotTable
from negotop.words import clip

_REQUIREMENTS = "MY.Requirements"
_SIZE_CHECK = "withinresourcelimits"
_DEEPEST, _MOST_CLAUSES = 6, 200
_SAMPLES = 5


class Analyst:
    """Its table has the partitionable slots, the others, and then the partitionable ones again,
    drained.
    """

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        parents: list[Ad] = []
        others: list[Ad] = []
        for slot in pool.slots:
            (parents if is_partitionable(slot) else others).append(slot)
        slots = parents + others
        children = children_by_parent(slots)
        totals = [refilled(parent, children.get(name_of(parent), [])) for parent in parents]
        resources = {
            name: [each.get(name) for each in (*slots, *totals)] for name in set().union(*totals)
        }
        self._table = SlotTable([*slots, *parents], pool.now, resources)
        self._size = len(slots)
        self._present = (1 << self._size) - 1
        self._free = mask_of(n for n, slot in enumerate(slots) if not is_claimed(slot))
        static = mask_of(n for n in range(len(parents), self._size) if not is_dynamic(slots[n]))
        self._empty = static | (self._table.everyone ^ self._present)
        self._has_leftovers = (
            mask_of(n for n, parent in enumerate(parents) if number(parent, "cpus") > 0)
            << self._size
        )
        self._barriers: dict[str, tuple[str, ...]] = {}
        self._known: dict[tuple[str, str, bool], Diagnosis] = {}

    @cached_property
    def _by_cluster(self) -> dict[tuple[str, str], list[Job]]:
        clusters: dict[tuple[str, str], list[Job]] = {}
        for job in self.pool.jobs:
            clusters.setdefault((job.submitter, job.id.partition(".")[0]), []).append(job)
        return clusters

    @cached_property
    def _waiting(self) -> dict[str, list[Job]]:
        waiting: dict[str, list[Job]] = {}
        for (submitter, _), jobs in self.pool.idle.items():
            waiting.setdefault(submitter, []).extend(jobs)
        return waiting

    def samples(self, submitter: str) -> list[Job]:
        """The first waiting job of each of the submitter's first few clusters."""
        firsts: dict[tuple[str, str], Job] = {}
        for job in self._waiting.get(submitter, []):
            firsts.setdefault((job.schedd, job.id.partition(".")[0]), job)
            if len(firsts) == _SAMPLES:
                break
        return list(firsts.values())

    @cached_property
    def parallel_jobs(self) -> list[Job]:
        return [
            job
            for name, jobs in self._waiting.items()
            if name.startswith(DEDICATED)
            for job in jobs
        ]

    def find(self, submitter: str, job_id: str, schedd: str | None) -> Job | None:
        """The job's ad.

        `schedd` is a name or an address, and matters when several have a job of that id.
        """
        cluster, _, proc = job_id.partition(".")
        jobs = [
            job for job in self._by_cluster.get((submitter, cluster), []) if stands_for(job, proc)
        ]
        if len(jobs) > 1:
            names = {schedd, *(ad.schedd for ad in self.pool.submitters if ad.address == schedd)}
            jobs = [job for job in jobs if job.schedd in names]
        return jobs[0]._replace(id=job_id) if jobs else None

    def diagnose(self, job: Job, in_detail: bool) -> Diagnosis:
        key = (job.schedd, job.id, in_detail)
        if key not in self._known:
            self._known[key] = self._diagnose(job, in_detail)
        return self._known[key]

    def with_barriers(self, diagnosis: Diagnosis, job: Job, matched: frozenset[str]) -> Diagnosis:
        """For a job that a cycle on this very pool rejected, although it fits a free slot."""
        if job.schedd not in self._barriers:
            self._barriers[job.schedd] = tuple(barriers(self.pool, self.pool.schedds[job.schedd]))
        suspects = (*self._barriers[job.schedd], *caps_among(self._table.job_names()))
        if not suspects:
            return diagnosis
        free = members(self._table.fitting(self._as_requested(job), self._free))
        left = sum(name_of(self._table.slots[slot]) not in matched for slot in free)
        return replace(diagnosis, passed_over=left, barriers=suspects) if left else diagnosis

    def _as_requested(self, job: Job) -> Ad:
        account = self.pool.accounts.get(job.submitter)
        if not account or not account.priority:
            return job.ad
        priority = repr(account.priority)
        return {**job.ad, "submitteruserprio": priority, "submittorprio": priority}

    def _diagnose(self, job: Job, in_detail: bool) -> Diagnosis:
        table = self._table
        ad = self._as_requested(job)
        wanted = table.where(_REQUIREMENTS, Side.JOB, ad, table.everyone)
        if job.parallel:
            wanted = table.where(
                f"MY.DedicatedScheduler =?= {syntax.quote(job.submitter)}", Side.SLOT, ad, wanted
            )
        willing = table.where(_REQUIREMENTS, Side.SLOT, ad, wanted)
        if willing & self._free:
            verdict = Verdict.FITS
        elif willing & self._has_leftovers and not willing & self._present:
            verdict = Verdict.FITS_IF_DRAINED
        elif willing:
            verdict = Verdict.BUSY
        elif table.where(f"MY.{_SIZE_CHECK} =!= false", Side.SLOT, ad, wanted & self._empty):
            verdict = Verdict.REFUSED
        else:
            verdict = Verdict.NEVER_FITS
        diagnosis = Diagnosis(
            job=job.id,
            submitter=job.submitter,
            schedd=job.schedd,
            verdict=verdict,
            slots=self._size,
            wanted=(wanted & self._present).bit_count(),
            willing=(willing & self._present).bit_count(),
            free=(willing & self._free).bit_count(),
            if_drained=(willing & self._empty).bit_count(),
        )
        return self._detailed(diagnosis, job, ad, wanted, willing) if in_detail else diagnosis

    def _detailed(
        self, diagnosis: Diagnosis, job: Job, ad: Ad, wanted: int, willing: int
    ) -> Diagnosis:
        table = self._table
        clauses = [(text, Side.JOB) for text in _clauses(ad.get("requirements", "false"), ad)]
        if job.parallel:
            clauses.append(
                (f"TARGET.DedicatedScheduler =?= {syntax.quote(job.submitter)}", Side.JOB)
            )
        counts = tuple(
            (text, table.where(text, side, ad, self._present).bit_count()) for text, side in clauses
        )
        if diagnosis.verdict in (Verdict.FITS, Verdict.BUSY):
            return replace(diagnosis, clauses=counts)
        among = self._empty
        if diagnosis.verdict is Verdict.FITS_IF_DRAINED:
            among = (willing & self._has_leftovers) >> self._size & self._free
        elif wanted & among:
            among &= wanted
        if among & wanted:  # the job is content with these, so it is the machine that objects
            slot = table.slots[lowest(among & wanted)]
            clauses += [
                (text, Side.SLOT) for text in _clauses(slot.get("requirements", "false"), slot)
            ]
        # The least choosy clauses go first, so that the slots left at the end are the nearest to
        # fitting.
        clauses.sort(
            key=lambda clause: (
                clause[1].value,
                -table.where(clause[0], clause[1], ad, among).bit_count(),
            )
        )
        for text, side in clauses:
            passing = table.where(text, side, ad, among)
            if not passing:
                return replace(
                    diagnosis,
                    clauses=counts,
                    culprit=text,
                    nearest=self._nearest(text, side, ad, among),
                )
            among = passing
        return replace(diagnosis, clauses=counts)

    def _nearest(self, clause: str, side: Side, job: Ad, among: int) -> str | None:
        """The slot that misses the clause by least, with the values on both sides."""
        if not among:
            return None
        slot = self._table.ad(self._table.nearest(clause, side, job, among))
        my, target = (job, slot) if side is Side.JOB else (slot, job)
        has: list[str] = []
        asks: list[str] = []
        for scope, name in syntax.references(clause)[:4]:
            home = my if scope == "my" or (scope is None and name in my) else target
            (has if home is slot else asks).append(
                f"{_spelling(name, clause)} = {self._shown(home, name)}"
            )
        sentence = (
            f"{string(slot, 'name')} has {', '.join(has)}" if has else f"{string(slot, 'name')}"
        )
        return f"{sentence}; the job has {', '.join(asks)}" if asks else sentence

    def _shown(self, ad: Ad, name: str) -> str:
        value = classads.evaluate(f"MY.'{name}'", ad, {}, self.pool.now)
        return amount(value) if type(value) is int else clip(ad.get(name, "undefined"), 40)


def _clauses(text: str, ad: Ad) -> list[str]:
    """The conditions that must all hold, following names such as START into the ad."""
    clauses = [syntax.unwrap(text)]
    for _ in range(_DEEPEST):
        finer = list(dict.fromkeys(part for clause in clauses for part in _parts(clause, ad)))
        clauses = finer if len(finer) <= _MOST_CLAUSES else clauses
    return clauses


def _parts(clause: str, ad: Ad) -> tuple[str, ...]:
    kind, parts = syntax.shape(clause)
    if kind == "name" and not syntax.is_literal(ad.get(parts[0], "undefined")):
        return (syntax.unwrap(ad[parts[0]]),)
    return parts if kind == "and" else (clause,)


def _spelling(name: str, text: str) -> str:
    start = text.lower().find(name)
    return text[start : start + len(name)]
