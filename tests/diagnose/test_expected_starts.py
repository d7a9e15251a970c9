"""A followed pool holds the starts that the engine expected against what then happens."""

from dataclasses import replace
from datetime import datetime

import pytest

from negotop.diagnose.examination import Examiner
from negotop.diagnose.summary import Summariser
from negotop.match.analysis import Analyst
from negotop.model.concluded import jobs_by_cause
from negotop.model.monitoring import Part
from negotop.model.observed import Cycle
from negotop.output.metrics import Metrics
from negotop.output.report import report_lines
from negotop.pipeline.messages import Mode, Status, Update
from negotop.pipeline.monitor import Monitor
from tests.diagnose.asking import pool_of
from tests.recorded import explained
from tests.sim.running import jobs, machines


def grouped(queue):
    """As a followed pool's schedd gives like jobs: one ad, with their number and the last id."""
    last = queue[-1].ad["procid"]
    ad = {**queue[0].ad, "lastprocid": last, "jobcount": str(len(queue))}
    return [queue[0]._replace(ad=ad)]


def followed(form, *idle):
    """A cycle a minute on four cores, after each of which the jobs with these numbers are idle."""
    first = pool_of(machines("cpus = 4") + jobs("ann", 6))
    examiner, cycles = Examiner(), []
    for minute, procs in enumerate(idle):
        now = first.now + 60 * minute
        pool = replace(first, now=now + 1, jobs=tuple(form([first.jobs[n] for n in procs])))
        cycle = Cycle(start=datetime.fromtimestamp(now), duration=0)
        cycles.append(examiner.settle(cycle, Analyst(pool), is_latest=True))
    return cycles


@pytest.mark.parametrize("form", [list, grouped])
def test_each_expected_start_counts_once(form):
    cycles = followed(form, range(6), range(3, 6), range(3, 6), range(3, 6), range(3, 6), [5])
    assert [each.expected_starts.started for each in cycles] == [0, 3, 0, 0, 0, 0]
    assert [each.expected_starts.missed for each in cycles] == [0, 0, 1, 2, 0, 0]


@pytest.mark.parametrize("procs", [range(6), [0, 1, 2, 4, 5]])
def test_a_grouped_ad_counts_as_its_jobs_do(procs):
    [single], [as_one] = (followed(form, procs) for form in (list, grouped))
    assert jobs_by_cause(as_one.waiting) == jobs_by_cause(single.waiting)
    assert as_one.capacity.cores == single.capacity.cores


def test_the_report_and_the_metrics_give_the_part_that_came_true(tmp_path):
    cycles = explained(followed(list, range(6), range(3, 6), range(3, 6)))
    summariser = Summariser()
    for each in cycles:
        summariser.add(each)
    said = list(report_lines(summariser.summary()))
    assert "Of the 4 starts that negotop expected, 3 came (75.0%)." in said

    monitor = Monitor(tmp_path / "state", None, [Part.POOL], print)
    monitor.take(Update(status=Status(mode=Mode.LIVE, source=""), settled=cycles))
    families = Metrics(monitor.vitals, 50).collect()
    [family] = (each for each in families if each.name == "negotop_expected_starts")
    counts = {each.labels["result"]: each.value for each in family.samples}
    assert counts == {"started": 3, "missed": 1}
