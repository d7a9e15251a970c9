"""What a run over time has to assume. Whatever is said of the run names these."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from negotop.classad import syntax
from negotop.classad.classads import as_number, evaluate, string
from negotop.model.names import DEDICATED
from negotop.model.usage import HOUR
from negotop.past.history import JobHistory
from negotop.pool import caveats
from negotop.pool.config import knobs
from negotop.pool.slot_ads import WORKLIFE, machine_of
from negotop.pool.state import Pool
from negotop.readable import agree, count, listing, roughly, short, span, stamp
from negotop.sim.schedd.claims import usual_worklife
from negotop.sim.setup import RECENT, Setup
from negotop.sim.startd.closing import WHAT_IF
from negotop.sim.startd.defrag import is_drained_by_another, runs_defrag
from negotop.sim.startd.turnover import stays_in

_SETTLED = 3  # half-lives, after which earlier usage hardly counts
_FEW = 10  # jobs
_SLIGHT = 0.05  # of a period


def assumptions(setup: Setup, moved: int, requeued: int) -> Iterator[str]:
    pool = setup.pool
    for schedd in pool.schedds.values():
        yield from caveats.unmodelled(schedd.config, knobs.UNMODELLED_OVER_TIME)
    if runs_defrag(pool.config):
        yield from caveats.unmodelled(pool.config, knobs.UNMODELLED_OF_DEFRAG)
    if setup.workloads:
        return
    if setup.history and (setup.knows_run_times or not setup.is_forecast):
        yield from setup.history.remarks
    yield from _of_pilots(setup)
    if setup.is_forecast:
        yield from _of_a_forecast(setup)
        return
    if setup.history and setup.since is not None:
        yield from _of_a_replay(setup, setup.history, setup.since)
        yield from _of_running_jobs(moved, requeued)
    else:
        yield from _of_a_snapshot(setup)
        yield from _of_drains(setup)
    yield from _of_claims(pool)


def _of_claims(pool: Pool) -> Iterator[str]:
    unasked = {machine_of(slot) for slot in pool.slots if WORKLIFE not in slot}
    if not unasked:
        return
    text = usual_worklife(pool.config)
    seconds = as_number(evaluate(text, {}, {}, 0)) if not syntax.references(text) else None
    lasts = f"`{text}`" if seconds is None else span(seconds) if seconds >= 0 else "any time"
    were_some_asked = any(WORKLIFE in slot for slot in pool.slots)
    which = f"of the {len(unasked):,} that did not say, each" if were_some_asked else "each machine"
    yield f"{which} is assumed to let a claim be reused for {lasts} (CLAIM_WORKLIFE)"


def _of_pilots(setup: Setup) -> Iterator[str]:
    stays = stays_in(setup)
    renewed = [stay.life for stay in stays if stay.life]
    if setup.since is not None and stays:
        yield "pilots come and go as the history shows, so one that never had a job is missing"
    elif renewed:
        rate = roughly(sum(HOUR / life for life in renewed))
        yield f"each pilot that retires is taken to be followed by a like one: {rate} an hour"


def _of_a_snapshot(setup: Setup) -> Iterator[str]:
    history = setup.history
    if history and setup.knows_run_times:
        recent = setup.pool.now - history.shows_arrivals_since(setup.pool.now - RECENT)
        yield f"run times are drawn from the history, and arrivals from its last {span(recent)}"
    else:
        yield (
            f"each job is assumed to run for {span(setup.runtime)} (--runtime), and none to "
            "arrive; --history gives real ones"
        )


def _of_a_forecast(setup: Setup) -> Iterator[str]:
    past = setup.history.by_submitter if setup.history else {}

    def has_few(name: str) -> bool:
        return len(list(islice((job for job in past.get(name, ()) if job.runtime), _FEW))) < _FEW

    present = Counter(job.submitter for job in setup.pool.jobs)
    busiest_first = sorted(present, key=lambda name: (-present[name], name))
    little = [
        short(name) for name in busiest_first if not name.startswith(DEDICATED) and has_few(name)
    ]
    if little and setup.knows_run_times:
        yield (
            f"the history has fewer than {_FEW} finished jobs of {listing(little)}, so their run "
            "times are guesses and the ranges are wider"
        )
    yield from _of_drains(setup)


def _of_drains(setup: Setup) -> Iterator[str]:
    drains = filter(is_drained_by_another, setup.pool.slots)
    if any(string(slot, "drainreason") != WHAT_IF for slot in drains):
        yield "a machine that is draining stays out of use, unless condor_defrag drains it"


def _of_a_replay(setup: Setup, history: JobHistory, since: int) -> Iterator[str]:
    until = setup.until or setup.pool.now
    if history.covered(since, until) < 1 - _SLIGHT:
        moments = (history.begins or until, history.ends or until)
        first, last = (stamp(datetime.fromtimestamp(each)) for each in moments)
        yield f"the history covers only {first} to {last}, so jobs may be missing"
    yield from history.shortfalls(since, until)
    reach = since - history.first_queued
    half_life = setup.pool.config.number("PRIORITY_HALFLIFE", least=1)
    if reach < _SETTLED * half_life:
        before = f"the {span(reach)} of history before the start" if reach > 0 else "no usage"
        yield f"priorities begin from {before}, and PRIORITY_HALFLIFE is {span(half_life)}"

    jobs = [job for job in setup.recent_jobs if job.left > since and job.queued <= until]
    present = set(map(machine_of, setup.pool.slots))
    ran = (job.slot for job in jobs if job.slot and job.start and job.start <= until)
    gone = sorted({slot.partition("@")[2] or slot for slot in ran} - present)
    if gone and not stays_in(setup):
        yield (
            f"{count(len(gone), 'machine')} that ran jobs then {agree(len(gone), 'are')} not in "
            f"this pool ({listing(gone, 2)}), so the replay has less room"
        )
    unknown = sum(job.runtime is None for job in jobs)
    if unknown:
        yield f"{count(unknown, 'job')} never finished, so run times are drawn from like jobs"
    held = sum(job.setbacks.has_an_undated_hold for job in jobs if job.setbacks)
    if held:
        yield f"jobs that were held and released ({held:,}) wait all that time, which is not known"


def _of_running_jobs(moved: int, requeued: int) -> Iterator[str]:
    if moved:
        yield f"of the jobs that were running at the start, {moved:,} had to go on another machine"
    if requeued:
        fate = f"had no room and {agree(requeued, 'wait')} again"
        yield f"of the jobs that were running at the start, {requeued:,} {fate}"
