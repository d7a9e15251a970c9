"""Earlier forecasts, held against what then happened."""

import re
from contextlib import closing

import pytest

from negotop.commands.foretelling import foretell
from negotop.model.forecast import Foretold, Range
from negotop.model.kept import Kept
from negotop.model.runs import JobKind, PastJob, Stage
from negotop.past.hindsight import hindsight_on
from negotop.store.files import open_recording
from tests.keeping import record_pool
from tests.recorded import negotop
from tests.sim.running import truth, with_its_history

ANNS = JobKind(schedd="ap", submitter="ann", ad={}, cores=1, weight=1)
TOLD = Range(1000, 2000, 4000)
LONG_AFTER = 10**6


def told(waits):
    """Ten forecasts, each of jobs that then waited so long. None is for one that was removed."""
    for as_of in range(100, 110):
        for proc, waited in enumerate(waits):
            start = waited and as_of + waited
            stage = Stage.FINISHED if waited else Stage.REMOVED
            job = PastJob(ANNS, 1, proc, 1, 1, (start or as_of) + 9, stage, start=start)
            yield Foretold(as_of, "ap", 1, proc, TOLD), [job]


def test_ranges_that_missed_too_often_are_widened():
    seen = hindsight_on(told([300, 1500, 2500, 9000]), LONG_AFTER)
    assert (seen.jobs, seen.held) == (40, 0.5) and seen.stretch > 1.5


def test_ranges_that_held_with_room_to_spare_are_narrowed():
    seen = hindsight_on(told([1900, 2000, 2200]), LONG_AFTER)
    assert seen.held == 1 and seen.stretch < 0.8


def test_a_job_that_was_removed_first_is_no_miss():
    assert hindsight_on(told([1500, 2500, None]), LONG_AFTER).jobs == 20


def test_a_range_is_not_judged_before_it_is_over():
    """Or the jobs that started early would be all that counted."""
    assert hindsight_on(told([300, 400, 500]), until=3000) is None


def test_a_few_jobs_say_nothing():
    assert hindsight_on(told([9000]), LONG_AFTER) is None


def test_a_stretch_moves_the_ends_and_not_the_likely_time():
    times = range(1000, 3000, 100)
    plain, wide = Range.of(times, LONG_AFTER), Range.of(times, LONG_AFTER, 2)
    assert wide.early < plain.early < plain.late < wide.late
    assert wide.likely == pytest.approx(plain.likely)


def test_the_services_forecasts_are_kept_and_when_tells_how_they_held(days, tmp_path):
    day = days / "scarce-1"
    path = record_pool(day / "hour-08", day / "history", tmp_path / "pool.negotop")
    fresh, _ = foretell(str(path))
    assert len(fresh) == 40 and all(each.start.likely is not None for each in fresh)
    began, far_too_soon = truth(day)["began"], Range(1, 2, 3)
    with closing(open_recording(path)) as recording:
        for moment in (began + hour * 3600 for hour in (3, 4, 5)):
            slow = [
                Foretold(moment, job.schedd, job.cluster, job.proc, far_too_soon)
                for job in with_its_history(day).history.jobs
                if job.queued < moment < job.first_start - 600
            ]
            recording.keep(Kept(forecast=slow))
    text = " ".join(negotop("when", "bob", "--pool", path).stdout.split())
    assert re.search(r"On this pool, 0% of \d+ earlier ranges held, so these are made wider", text)
