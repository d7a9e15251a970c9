"""What is in the way of a job that does not fit: the clause, the nearest slot, and the counts."""

from collections.abc import Iterator

from msgspec.structs import replace

from negotop.classad import syntax
from negotop.classad.classads import Ad
from negotop.match.analysis import FORBIDDING, Analyst
from negotop.match.census import Census
from negotop.match.failures import Failure
from negotop.match.objections import Objection, objections, shortages
from negotop.match.questions import Side
from negotop.model.codes import Verdict
from negotop.model.observed import Diagnosis
from negotop.pool.jobs import Job
from negotop.pool.slot_ads import broken_by, name_of
from negotop.readable import count

_DEEPEST, _MOST_CLAUSES = 6, 200


def failure_of(analyst: Analyst, census: Census, objection: Objection) -> Failure:
    return Failure(objection, analyst.inventory.table, census.job, analyst.pool.spelling)


def in_brief(analyst: Analyst, job: Job) -> Diagnosis:
    fit, census, inventory = analyst.fit(job), analyst.census(job), analyst.inventory
    return Diagnosis(
        job=job.id,
        submitter=job.submitter,
        schedd=job.schedd,
        verdict=fit.verdict,
        slots=len(analyst.pool.slots),
        wanted=(census.wanted & inventory.present).bit_count(),
        willing=(census.willing & inventory.present).bit_count(),
        free=census.fits.bit_count(),
        if_drained=(census.willing & inventory.everything).bit_count(),
        reason=fit.too_wide,
    )


def in_detail(analyst: Analyst, job: Job) -> Diagnosis:
    inventory, census = analyst.inventory, analyst.census(job)
    table, ad = inventory.table, census.job
    clauses = tuple(
        (text, table.where(text, Side.JOB, ad, inventory.present).bit_count())
        for text in _clauses(ad["requirements"], ad)
    )
    diagnosis = replace(in_brief(analyst, job), clauses=clauses, machines=census.counts)
    if diagnosis.reason:
        return diagnosis
    if diagnosis.verdict is Verdict.EXCLUDED:
        return replace(diagnosis, barriers=census.barriers)
    if diagnosis.verdict is Verdict.BROKEN:
        slot = next(inventory.each(census.units[Verdict.BROKEN])).slot
        return replace(diagnosis, reason=f'{name_of(slot)} says "{broken_by(slot)}"')
    objection = next(in_the_way(census, diagnosis.verdict), None)
    if objection is None:
        return diagnosis
    failure = failure_of(analyst, census, objection)
    return replace(
        diagnosis,
        culprit=objection.clause.text,
        nearest=name_of(failure.slot),
        reason=f"{count(objection.machines, 'machine')} {failure.predicate}",
    )


def in_the_way(census: Census, verdict: Verdict) -> Iterator[Objection]:
    if verdict is Verdict.FITS_IF_DRAINED:
        return shortages(census, verdict)
    if verdict in FORBIDDING and census.units:
        return objections(census, verdict)
    return iter(())


def _clauses(text: str, ad: Ad) -> list[str]:
    """The conditions that must all hold, following names into the ad."""
    clauses = [syntax.unwrap(text)]
    for _ in range(_DEEPEST):
        finer = list(dict.fromkeys(part for clause in clauses for part in _parts(clause, ad)))
        if finer == clauses or len(finer) > _MOST_CLAUSES:
            break
        clauses = finer
    return clauses


def _parts(clause: str, ad: Ad) -> tuple[str, ...]:
    kind, parts = syntax.shape(clause)
    if kind == "name" and not syntax.is_literal(ad.get(parts[0], "undefined")):
        return (syntax.unwrap(ad[parts[0]]),)
    return parts if kind == "and" else (clause,)
