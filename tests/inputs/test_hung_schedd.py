"""One of a pool's two schedds hangs. tests/live has the same on real daemons."""

from contextlib import closing, contextmanager, suppress
from threading import Event

import pytest

from negotop.diagnose.examination import examine
from negotop.diagnose.findings.troubles import Troubles
from negotop.diagnose.standings import pool_standing
from negotop.inputs.pools.source import directory_of
from negotop.inputs.pools.watcher import LivePool
from negotop.match.analysis import Analyst
from negotop.model.causes import Cause
from negotop.model.codes import Code, Level
from negotop.model.monitoring import Trouble
from tests.inputs.restd import Restd
from tests.inputs.servers import python_server
from tests.inputs.test_restd import survey_of
from tests.log import writing
from tests.recorded import explained, negotop, read, wait_until
from tests.snapshots import Snapshot

AP1, AP2 = "ap1@cm.example.org", "ap2@cm.example.org"


class TwoSchedds(Restd):
    """ap2 fails each question after `patience` seconds, unless it `works` by then."""

    def do_GET(self):
        if AP2 in self.path.partition("?")[0] and not self.works.wait(self.patience):
            self.send_error(503)
            return
        with suppress(ConnectionError):  # negotop has gone on without it
            super().do_GET()

    def chosen(self, file, constraint):
        ads = super().chosen(file, constraint)
        if file.name != "jobs.ads":
            return ads
        return [ad for ad in ads if ad["globaljobid"].partition("#")[0] in self.path]


@pytest.fixture
def pool(cases_25, tmp_path):
    return Snapshot(cases_25 / "25-two_schedds-1", tmp_path)


@contextmanager
def served(pool, patience):
    works = Event()
    handler = type("Handler", (TwoSchedds,), {"works": works, "patience": patience})
    with python_server(pool.folder, handler) as url:
        try:
            yield url, works
        finally:
            works.set()


def a_job_on(schedd, url):
    return next(job for job in survey_of(url).pool().jobs if job.schedd == schedd)


def test_why_does_not_wait_for_it_once_it_has_the_job(pool):
    with served(pool, patience=100) as (url, works):
        works.set()
        job = a_job_on(AP1, url)
        works.clear()
        answer = " ".join(negotop("why", job.id, "--pool", url, "-v").stdout.split())
    assert answer.startswith(f"Job {job.id} of ")
    assert f"the jobs of {AP2} are missing: the schedd {AP2} did not answer in 3 s" in answer


def test_why_waits_for_a_slow_schedd_that_may_have_the_job(pool):
    with served(pool, patience=4) as (url, works):
        works.set()
        job = a_job_on(AP2, url)
        works.clear()
        assert "HTTP 503" in negotop("why", f"ap2#{job.id}", "--pool", url).stdout


def test_a_followed_pool_is_read_as_usual_meanwhile(pool):
    def asked_until(holds):
        wait_until(lambda: followed.ask() or holds(), seconds=40)

    with served(pool, patience=3) as (url, works):
        works.set()
        with closing(LivePool(survey_of(url))) as followed:
            wait_until(lambda: followed.analyst)
            slots = len(followed.analyst.pool.slots)
            works.clear()
            asked_until(lambda: f"the jobs of {AP2} are missing" in (followed.problem or ""))
            pool.keep_ads("slots.ads", lambda ad: "node00001" not in ad)
            asked_until(lambda: len(followed.analyst.pool.slots) < slots)
            works.set()
            asked_until(lambda: "are missing" not in (followed.problem or ""))
            assert {job.schedd for job in followed.analyst.pool.jobs} == {AP1, AP2}


def never_fits(submitter):
    warning = Trouble(code=Code.NEVER_FITS, subject=submitter, level=Level.WARNING)
    return Troubles([warning], has_a_pool=True)


def test_what_cannot_be_seen_is_unknown_and_not_cleared(pool):
    pool.replace("jobs.ads", "^Requirements = .*", "Requirements = false")
    with served(pool, patience=0) as (url, _):
        seen = survey_of(url).pool()
    [quiet] = read(writing.cycle())
    [latest] = explained([examine(quiet, Analyst(seen), is_latest=True)])
    there = next(ad.name for ad in seen.submitters if ad.schedd == AP2)
    assert not pool_standing(latest).waiting_exact
    hidden = [each for each in latest.submitters if each.name in seen.out_of_sight]
    outcomes = {each.outcome for each in hidden}
    assert Cause.UNKNOWN in outcomes and Cause.RUNNING not in outcomes
    assert "unknown" in latest.cycle.capacity.cores.idle
    assert "unwanted" not in latest.cycle.capacity.cores.idle
    for submitter, is_cleared in ((there, False), ("gone@example.org", True)):
        changes = never_fits(submitter).after(latest)
        assert any(not change.finding for change in changes) == is_cleared


def test_a_turn_that_the_negotiator_lost_clears_nothing():
    loop = Trouble(code=Code.REMATCH_LOOP, subject="ann@x", level=Level.FAULT)
    lost = writing.cycle(writing.turn(), "  Error: Ignoring submitter for this cycle")
    troubles = Troubles([loop], has_a_pool=False)
    troubles.after(explained(read(lost))[0])
    assert loop in troubles.active
    troubles.after(explained(read(writing.cycle()))[0])
    assert troubles.active == ()


@pytest.mark.parametrize("name", ["cm1,cm2", "cm1.example.org:9618, [::1]:9618"])
def test_a_pool_may_be_several_collectors(name):
    assert directory_of(name, None).name == name  # that asks nobody
