import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from prometheus_client import CollectorRegistry, generate_latest

from negotop.diagnose.examination import examine
from negotop.diagnose.findings.cycle_rules import exited
from negotop.diagnose.findings.troubles import Troubles
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.match.analysis import Analyst
from negotop.model.codes import Code
from negotop.model.concluded import jobs_by_cause
from negotop.model.monitoring import Part, Vitals
from negotop.output.metrics import Metrics
from negotop.pipeline import monitor
from negotop.pipeline.messages import Mode, Status, Update
from tests.inputs.reading import saved
from tests.log import writing
from tests.recorded import explained, json_of, read
from tests.service.serving import ago, by_label, healthy, serving


def with_its_pool(case):
    cycle = read((case / "NegotiatorLog").read_text())[-1]
    return explained([examine(cycle, Analyst(load_snapshot(case / "pool")), is_latest=True)])[0]


@pytest.fixture(scope="module")
def groups(cases):
    words = [cases / "groups-1/NegotiatorLog", "--pool", cases / "groups-1/pool"]
    with serving(*words) as service:
        metrics = service.shows("cycles_total finished", 1)
        return SimpleNamespace(
            metrics=metrics, text=service.text(), cycle=json_of("report", *words)[0]
        )


def test_they_agree_with_report(groups):
    metrics, cycle = groups.metrics, groups.cycle
    capacity, submitters = cycle["capacity"], cycle["submitters"]
    assert by_label(metrics, "idle_cores") == capacity["idle"] != {}
    assert metrics["pool_cores"] == capacity["cores"]
    assert metrics["matches_total"] == len(cycle["matches"])
    assert sum(by_label(metrics, "rejections_total").values()) == len(cycle["rejections"])
    waiting = sum(each["waiting"] for each in submitters)
    assert sum(by_label(metrics, "waiting_jobs").values()) == waiting > 0
    running = {each["name"]: each["running"] for each in submitters if each["running"]}
    assert by_label(metrics, "submitter_running_cores") == running
    assert by_label(metrics, "group_due_cores")
    assert all(line.startswith(("#", "negotop_")) for line in groups.text.splitlines())


def test_memory_is_in_bytes(groups):
    metrics, megabytes = groups.metrics, groups.cycle["capacity"]["memory"]
    assert metrics["pool_memory_bytes"] == megabytes["total"] * 2**20 > 0
    assert metrics["running_memory_bytes"] == megabytes["running"] * 2**20 > 0
    idle = {cause: amount * 2**20 for cause, amount in megabytes["idle"].items()}
    assert by_label(metrics, "idle_memory_bytes") == idle != {}


def test_the_manual_lists_them_and_their_bound(groups):
    manual = (Path(__file__).parents[2] / "docs/service.md").read_text("utf-8")
    names = {series.partition(" ")[0] for series in groups.metrics}
    alike = r"^submitter_(?!priority)", r"_(gpus|memory_bytes)$", r"^process_.*"
    for pattern, listed in zip(alike, ("group_", "_cores", "process_*"), strict=True):
        names = {re.sub(pattern, listed, name) for name in names}
    assert [name for name in names if f"`{name}`" not in manual] == []
    unnamed = [each for each in groups.metrics if not each.startswith(("group_", "submitter_"))]
    assert len(unnamed) + len(Code) <= 210 and "11 × N + 210" in manual


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs Prometheus")
def test_promtool_accepts_them(groups):
    subprocess.run(["promtool", "check", "metrics"], input=groups.text, text=True, check=True)


def test_what_a_log_cannot_show_has_no_sample(tmp_path):
    who = 'a"b\\c\x1b[2J@x'
    text = writing.cycle(writing.turn(who), writing.request(of=5), writing.rejected(who=who))
    with serving(*saved(tmp_path, log=text)) as service:
        metrics = service.shows("ready", 1)
        assert "\x1b" not in service.text()
    assert by_label(metrics, "waiting_jobs") == {"no-match": 5}
    assert metrics["waiting_jobs_exact"] == 0
    assert by_label(metrics, "submitter_waiting_jobs") == {'a"b\\c\\x1b[2J@x': 5}
    assert [name for name in metrics if "cores" in name or "priority" in name] == []


def test_the_series_are_bounded_and_still_add_up():
    turns = []
    for n in range(300):
        who, job = f"user{n}@x", f"{n + 1}.0"
        turns += [writing.turn(who), writing.request(job, of=n + 1), writing.rejected(job, who)]
    [latest] = explained(read(writing.cycle(*turns)))
    registry = CollectorRegistry()
    registry.register(Metrics(lambda: Vitals(parts={}, latest=latest), most_names=2))
    lines = generate_latest(registry).decode().splitlines()
    assert [line.partition("=")[2] for line in lines if line.startswith("negotop_submitter")] == [
        '"user299@x"} 300.0',
        '"user298@x"} 299.0',
        f'"<others>"}} {sum(range(299))}.0',
    ]


def test_an_old_cycle_does_not_speak_for_the_present(tmp_path, monkeypatch):
    watch = monitor.Monitor(tmp_path / "state", None, [Part.LOG], print)
    status = Status(mode=Mode.LIVE, source="")
    watch.take(Update(status=status, settled=explained(read(healthy(ago(30))))))
    assert watch.vitals().latest and watch.vitals().cycle_age >= 30
    monkeypatch.setattr(monitor, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 601))
    vitals = watch.vitals()
    assert vitals.latest is None and vitals.tally.matches == 1
    assert vitals.parts == {Part.LOG: False}  # no update for that long: the reader hangs


def test_a_cycle_that_was_held_for_the_pool_does_not_clear_the_exit_after_it(tmp_path):
    said = []
    watch = monitor.Monitor(tmp_path / "state", None, [Part.LOG], said.append)
    [last] = explained(read(healthy(ago(3))))
    status = Status(mode=Mode.LIVE, source="", alarm=exited(last.cycle))
    watch.take(Update(status=status))
    watch.take(Update(status=status, settled=[last]))
    assert [line.partition(":")[0] for line in said] == ["fault began"]


def test_each_waiting_job_counts_once_and_one_that_fits_nowhere_says_so(cases):
    hopeless = 0
    for case in sorted(cases.glob("*-1")):
        latest = with_its_pool(case)
        counts = Counter(jobs_by_cause(latest.waiting))
        assert counts.total() == sum(each.waiting or 0 for each in latest.submitters), case
        analyst = Analyst(load_snapshot(case / "pool"))
        jobs = (job for queue in analyst.pool.idle.values() for job in queue)
        verdicts = Counter(analyst.fit(job).verdict for job in jobs)
        assert counts["never-fits"] == verdicts["never-fits"], case
        hopeless += counts["never-fits"]
    assert hopeless


def test_a_job_that_fits_nowhere_does_not_clear_while_it_is_there(cases):
    latest = with_its_pool(cases / "requirements-1")
    troubles = Troubles((), has_a_pool=True)
    begun = {change.trouble.code for change in troubles.after(latest)}
    assert "never-fits" in begun
    [without_the_pool] = explained(read(healthy(ago(0))))
    # Nobody got a turn, so no rejection names the job.
    [untried] = explained([replace(latest.cycle, turns=(), matches=(), rejections=())])
    for later in (without_the_pool, untried):
        assert "never-fits" not in [change.trouble.code for change in troubles.after(later)]
    gone = with_its_pool(cases / "groups-1")
    assert any(
        each.trouble.code == "never-fits" and not each.finding for each in troubles.after(gone)
    )
