"""negotop when"""

from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from negotop.commands.endings import asker_at
from negotop.commands.histories import Past, add_history
from negotop.commands.options import PoolOptions, add_changes, add_negotiator
from negotop.commands.pools import Pools
from negotop.commands.setups import texts_of
from negotop.diagnose.jobs.faults import Faults
from negotop.errors import NegotopError, UsageError
from negotop.inputs.files import read_config
from negotop.match.analysis import Analyst
from negotop.model.answers import Caller
from negotop.model.forecast import Forecast
from negotop.moments import parse_duration
from negotop.output.layout import notes, paragraph
from negotop.output.progress import Progress, complain
from negotop.output.when import job_lines, own_lines, provenance, queue_lines, wait_json
from negotop.output.why import answer_lines
from negotop.pool.owners import own_jobs
from negotop.pool.state import Pool
from negotop.readable import listing
from negotop.sim.changes.apply import apply_changes
from negotop.sim.setup import Setup
from negotop.whatif.forecasts import forecast
from negotop.whatif.runs import part_of
from negotop.whatif.waits import nodes_of_the_dag
from negotop.words.answers.from_pool import PoolAnswers
from negotop.words.answers.inquiry import answer
from negotop.words.answers.job_ids import Asker, meaning_of
from negotop.words.answers.log_evidence import LogEvidence
from negotop.words.answers.own_jobs import clusters_of
from negotop.words.answers.subjects import JobName
from negotop.words.forecast import NO_HISTORY


class Options(PoolOptions, frozen=True, kw_only=True):
    name: str | None
    histories: list[str]
    horizon: str | None
    changes: list[str]
    all: bool
    verbose: bool
    json: bool


class _Subject(NamedTuple):
    name: str | Caller | None  # an id has its schedd, where that matters
    is_a_job: bool = False
    is_queued: bool = True
    asides: Sequence[str] = ()  # on whose job it is


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        metavar="NAME",
        help="a job (12.3 or ap2#12.3), cluster, submitter or group (default: every waiting "
        "job; but on an access point, and without --json, your own)",
    )
    parser.add_argument("--all", action="store_true", help="every waiting job, not only yours")
    parser.add_argument(
        "--pool",
        metavar="POOL",
        help="a snapshot, recording, collector or restd (default: the local pool)",
    )
    add_history(parser)
    parser.add_argument(
        "--horizon",
        metavar="TIME",
        help="simulate this far (default: 24h, at each queue's pace after the first hours)",
    )
    add_changes(parser)
    add_negotiator(parser)
    parser.add_argument("-v", "--verbose", action="store_true", help="show every row of a table")
    parser.add_argument("--json", action="store_true", help="print each job as a line of JSON")


def run(options: Options) -> None:
    horizon = parse_duration(options.horizon) if options.horizon else None
    if options.horizon is not None and not horizon:
        raise UsageError("--horizon must be a time such as 90m, 8h or 3d")
    if options.all and options.name:
        raise UsageError("give a NAME or --all, not both")
    pools = Pools(options)
    if not options.pool and not pools.local.installed:
        raise NegotopError("this machine has no HTCondor config; name the pool with --pool POOL")
    pools.seek(options.name)
    past = Past(pools, options.histories)
    setup = past.for_forecast(texts_of(options.changes))
    asker = asker_at(past, setup.pool)
    if options.name:
        subject = _subject(options.name, setup.pool, asker)
    else:
        is_of_everyone = options.all or options.json
        subject = _Subject(None) if is_of_everyone else _unnamed(setup.pool, asker)
    sides = [apply_changes(setup, options.changes, read_config)]
    if options.changes and not options.json:
        sides.insert(0, setup)
    with Progress() as progress:
        watch = partial(progress.fraction, label="running the pool forward")
        forecasts = []
        for n, side in enumerate(sides):
            own_part = part_of(watch, n / len(sides), (n + 1) / len(sides))
            forecasts.append(forecast(side, subject.name, horizon, own_part))
    has_only_a_state = subject.is_a_job or not subject.is_queued
    if options.json:
        _print_json(forecasts[0], subject)
    elif has_only_a_state and not any(each.waits for each in forecasts):
        print(*_its_state(options.name or "", setup.pool, asker), sep="\n")
    else:
        print(*_lines(sides, forecasts, subject, options), sep="\n")


def _unnamed(pool: Pool, asker: Asker) -> _Subject:
    """On an access point, the caller's own jobs, if there are any."""
    caller = asker.caller
    if not caller or not caller.schedds:
        return _Subject(None)
    whose = f"{caller.name} on {listing(caller.schedds)}"
    if not own_jobs(caller, pool):
        return _Subject(None, asides=[f"negotop sees no job of {whose}, so these are everyone's."])
    aside = f"These are the jobs of {whose}. `negotop why` says more, and --all shows everyone's."
    return _Subject(caller, asides=[aside])


def _subject(name: str, pool: Pool, asker: Asker) -> _Subject:
    wanted = JobName.parse(name.strip())
    if not wanted:
        return _Subject(name)
    meaning = meaning_of(wanted, pool, asker)
    is_a_job = wanted.proc is not None or all(map(meaning.only_job_of, meaning.meant))
    asides = list(meaning.about_the_others())
    if len(meaning.meant) == 1:
        [use] = meaning.meant
        name = meaning.name_of(use)
        if meaning.names_schedds and use.cluster and not wanted.schedd:
            asides.insert(0, f"That is {name}.")
        if nodes_of_the_dag(wanted._replace(schedd=use.schedd), pool):
            is_a_job = False
            asides.append("That is a DAG. The nodes that it has yet to submit are not counted.")
    return _Subject(name, is_a_job, any(use.cluster for use in meaning.meant), asides)


def _print_json(result: Forecast, subject: _Subject) -> None:
    for wait in result.waits:
        print(wait_json(wait, result.as_of))
    if subject.is_a_job and not result.waits:
        complain(f"job {subject.name} is not waiting for a match")
    if result.runs and not result.has_history:
        complain(NO_HISTORY)
    for remark in (*subject.asides, *result.remarks):
        complain(remark)


def _its_state(name: str, pool: Pool, asker: Asker) -> Iterator[str]:
    """Of a job that is not waiting."""
    answers, remarks = answer(LogEvidence(name), pool, asker)
    for each in answers:
        yield from answer_lines(each, datetime.now())
    yield from notes(remarks.bearing)


def _lines(
    sides: list[Setup], forecasts: list[Forecast], subject: _Subject, options: Options
) -> Iterator[str]:
    changes = options.changes
    headings = ["As things are:", f"With {', '.join(changes)}:"]
    for heading, side, result in zip(headings, sides, forecasts, strict=False):
        if changes:
            yield from paragraph(heading)
        if subject.is_a_job:
            yield from job_lines(result)
        elif isinstance(subject.name, Caller):
            answers = PoolAnswers(Analyst(side.pool), Faults(), {})
            clusters = clusters_of(answers, own_jobs(subject.name, side.pool))
            yield from own_lines(clusters, result, options.verbose)
        else:
            yield from queue_lines(result, subject.name is None, options.verbose)
        if changes:
            yield ""
    yield from paragraph(" ".join(subject.asides))
    simulated = [each for each in forecasts if each.runs] or forecasts
    yield from provenance(simulated[-1], datetime.now())
    yield from notes(list(dict.fromkeys(each for side in forecasts for each in side.remarks)))
