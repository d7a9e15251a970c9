"""What a recording keeps of the runs, and what real epoch histories give."""

import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import timedelta
from functools import cache, reduce

import pytest
from hypothesis import given

from negotop.commands.service_recording import service_recording
from negotop.inputs.histories import jobs_in
from negotop.model.kept import Kept
from negotop.model.runs import Ending, NewRuns
from negotop.past.history_ads import PastJobs
from negotop.past.merging import merged
from negotop.store.files import create_recording, open_recording
from negotop.store.recording import LOG
from tests.damage import RANDOM
from tests.keeping import record_pool
from tests.lab.oracle import read_ads
from tests.past.making import HOUR, T0, job, save, usage
from tests.recorded import failure, json_of, negotop


def read(path):
    return list(jobs_in(path, PastJobs(None, Counter())))


def real_totals(incident):
    seconds, starts = Counter(), Counter()
    for file in (incident / "jobs").iterdir():
        [ad] = read_ads(file.read_text())
        name = ad["AccountingGroup"].strip('"')
        seconds[name] += float(ad["RemoteWallClockTime"])
        starts[name] += int(ad["NumJobStarts"])
    return seconds, starts


@pytest.mark.parametrize("source", ["pool.negotop", "jobs"])
def test_core_hours_come_from_the_runs_however_stale_the_slots_were(incident, source):
    seconds, starts = real_totals(incident)
    rows = usage(incident / source)
    for name in ("group_astro.alice", "group_bio.carol", "group_bio.dave"):
        assert rows[name]["used"] * HOUR == pytest.approx(seconds[name], rel=0.03, abs=10)
        assert rows[name]["starts"] == pytest.approx(starts[name], abs=1)


def test_report_and_usage_agree_on_how_busy_the_pool_was(incident):
    said = [negotop(verb, incident / "pool.negotop").stdout for verb in ("report", "usage")]
    in_report, in_usage = (re.search(r"The pool was (\d+)% busy", each)[1] for each in said)
    assert int(in_report) == pytest.approx(int(in_usage), abs=2)


def test_an_epoch_history_gives_each_run(incident):
    text = (incident / "epochs").read_text()
    records = re.findall(r"(?ms).*?^\*\*\*[^\n]*\n", text)
    own = [each for each in records if 'Owner = "alice"' in each and "*** EPOCH" in each]
    ran = [each for each in own if "NumJobStarts = 0" not in each]
    words = [incident / "epochs", "--since", "2020-01-01"]
    assert 0.5 * len(ran) < usage(*words)["group_astro.alice"]["starts"] <= len(ran)
    assert sum(each.submitter.startswith("group_astro.alice") for each in read(words[0])) == len(
        own
    )


@cache
def sightings_of(incident, owner):
    every = [*read(incident / "epochs"), *read(incident / "jobs")]
    return [each for each in every if owner in each.submitter]


@given(RANDOM)
def test_the_order_in_which_a_job_is_seen_does_not_matter(incident, random):
    seen = sightings_of(incident, random.choice(["bob", "dave"]))
    shuffled = random.sample(seen * 2, 2 * len(seen))
    assert len(seen) > 2 and reduce(merged, shuffled) == reduce(merged, seen)


@pytest.mark.parametrize(("owner", "ending", "code"), [("bob", "HELD", 12), ("dave", "EXITED", 1)])
def test_an_epoch_says_how_a_run_ended(incident, owner, ending, code):
    runs = reduce(merged, sightings_of(incident, owner)).earlier_runs
    assert (Ending[ending], code) in {(run.ending, run.code) for run in runs if run.is_dated}


def test_no_argument_or_path_is_stored(incident):
    with closing(open_recording(incident / "pool.negotop")) as recording:
        jobs = [job for some in recording.runs.seen_since(0) for job in some]
        pool = [recording.pool.differences(f"{part}.ads") for part in ("jobs", "slots")]
    assert "/bin/" in (incident / "epochs").read_text()
    assert len(jobs) > 100 and not re.search(r"/bin/|/lab/|/tmp|'args'", repr((jobs, pool)))


def news(tmp_path, first, last, covers):
    save(tmp_path, [job("ann", 9 + n, n, 1) for n in range(first, last)])
    periods = [(T0 + since * HOUR, T0 + until * HOUR) for since, until in covers]
    runs = NewRuns(schedd="ap1", jobs=read(tmp_path / "history.ads"), covers=periods, bookmark=None)
    return Kept(runs=[runs])


def test_a_run_that_is_told_twice_is_kept_once_and_a_hole_is_shown(tmp_path):
    path = tmp_path / "pool.negotop"
    with closing(create_recording(path, LOG)) as recording:
        recording.keep(news(tmp_path, 0, 4, [(0, 4)]))
        recording.keep(news(tmp_path, 2, 6, [(4, 6)]))
        recording.keep(news(tmp_path, 8, 10, [(8, 10)]))
        assert sum(map(len, recording.runs.seen_since(0))) == 8
    ann = usage(path)["ann"]
    assert (ann["used"], ann["starts"], ann["covered"]) == (8, 8, 0.8)
    hole = "lacks the jobs that ended from 2026-12-01 06:00:00 to 2026-12-01 08:00:00"
    assert hole in " ".join(negotop("usage", path).stdout.split())


def test_keep_bounds_the_runs_too(tmp_path):
    pool = save(tmp_path, [job("ann", 9 + n, n, 1) for n in range(48)])
    path = record_pool(pool, pool / "history.ads", tmp_path / "pool.negotop", hours=48)
    with closing(open_recording(path)) as recording:
        while recording.prune_an_hour(timedelta(hours=10)):
            pass
        kept = [job for some in recording.runs.seen_since(0) for job in some]
        [(since, _)] = recording.runs.coverage()["ap1"]
    assert 10 <= len(kept) <= 12 and since == min(job.left for job in kept)


@pytest.fixture(scope="module")
def both(days, tmp_path_factory):
    """A real day as dumps, and as a recording."""
    day, path = days / "scarce-1", tmp_path_factory.mktemp("both") / "pool.negotop"
    record_pool(day / "hour-08", day / "history", path)
    return ["--pool", day / "hour-08", "--history", day / "history"], ["--pool", path]


def test_a_recording_serves_as_a_pool(both):
    dumps, recording = ([each[1]] for each in both)
    [from_dumps], [recorded] = (json_of("sim", *each) for each in (dumps, recording))
    waiting = [each for each in from_dumps["waiting"] if each["job"]]
    assert recorded["waiting"] == waiting and len(waiting) > 2
    for record in waiting:
        [answer] = json_of("why", record["job"], *recording, "--no-forecast")
        assert answer["cause"] == record["cause"]


def test_a_recording_serves_as_a_history(both):
    period = ["--since", "10:00", "--until", "11:00"]
    from_dumps, recorded = (usage(*each, *period) for each in both)
    assert {name: row["used"] for name, row in recorded.items()} == {
        name: row["used"] for name, row in from_dumps.items()
    }
    from_dumps, recorded = (json_of("sim", *each[1:], *period) for each in both)
    assert sum(len(each["starts"]) for each in recorded) == pytest.approx(
        sum(len(each["starts"]) for each in from_dumps), rel=0.1
    )
    assert json_of("when", "alice", *both[1])[0]["likely"] is not None


def test_commands_find_the_services_recording(incident, monkeypatch):
    monkeypatch.setenv("NEGOTOP_RECORDING", str(incident / "pool.negotop"))
    with closing(service_recording()) as recording:
        assert recording.runs and recording.pool.facts()
    monkeypatch.setenv("NEGOTOP_RECORDING", str(incident / "epochs"))
    assert service_recording() is None


def test_a_recording_of_a_log_alone_is_no_pool(logs, tmp_path):
    path = tmp_path / "log.negotop"
    negotop("report", logs / "claim_reuse/NegotiatorLog", "--record", path)
    assert "has no pool in it" in failure("sim", path)


@pytest.mark.parametrize("table", ["jobs", "kinds", "pool"])
def test_damage_gets_one_line(incident, tmp_path, table):
    path = shutil.copy(incident / "pool.negotop", tmp_path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"UPDATE {table} SET record = 'x'")
    assert "is damaged" in failure("usage", path)
