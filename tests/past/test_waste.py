"""negotop usage --waste"""

import csv
import io
import shlex
from datetime import datetime

import pytest

from negotop.commands.usage_reading import Reading, UsageOptions
from negotop.commands.usage_waste import waste_of
from negotop.sim.setup import Setup
from negotop.whatif.smaller_requests import replay_with_enough
from negotop.words.waste import replay_in_words
from tests.diagnose.test_symptoms import over_requesting
from tests.past.making import DAY, HOUR, T0, job, save, usage
from tests.past.measuring import measured
from tests.recorded import DATA, failure, json_of, negotop

MACHINE = 10**6  # MB, of the one machine that `save` makes; it has 8 cores


def waste(*words):
    return usage(*words, "--waste", "--no-replay")


def said(*words):
    return " ".join(negotop("usage", *words, "--waste").stdout.split())


def hog(number=1, start=0, hours=2, used=1000, **more):
    """It leaves seven cores, and too little memory for the jobs that are `kept_waiting`."""
    return job("ann", number, start, hours, RequestMemory=MACHINE - 50, MemoryUsage=used, **more)


def kept_waiting(since, start=2, jobs=8, **more):
    return [job("bob", 10 + n, start, 1, queued=since, **more) for n in range(jobs)]


@pytest.fixture(scope="module")
def scarce(days, tmp_path_factory):
    """Carol's jobs ask for 7,000 MB, and really did strand cores."""
    return measured(days / "scarce-1", tmp_path_factory.mktemp("scarce") / "pool", carol=700)


def test_means_are_weighted_by_time_and_are_of_the_measured_runs(tmp_path):
    asks = {"RequestCpus": 4, "RequestMemory": 8000, "RequestGPUs": 2}
    first = {"MemoryUsage": 1000, "RemoteUserCpu": 3000, "RemoteSysCpu": 600, "GPUsUsage": 2}
    second = {"ResidentSetSize": 2000 * 1024, "RemoteUserCpu": 9 * HOUR, "GPUsAverageUsage": 0}
    history = [
        job("ann", 1, 0, 1, **asks, **first),
        job("ann", 2, 1, 3, **asks, **second),
        job("ann", 3, 4, 4, **asks | {"RequestMemory": 100}),
    ]
    row = waste(save(tmp_path, history))["ann"]
    assert (row["runs"], row["held"]) == (3, usage(tmp_path)["ann"]["used"])
    figures = {
        resource: [row[f"{resource}_{key}"] for key in ("asked", "used", "unused", "measured")]
        for resource in ("memory", "cores", "gpus")
    }
    assert figures == {
        "memory": [8000, 1750, 25_000, 0.5],
        "cores": [4, 2.5, 6, 0.5],
        "gpus": [2, 0.5, 6, 0.5],
    }
    assert (row["enough"], row["exceeded_by"]) == (2560, 0)
    later = waste(tmp_path, "--since", "2026-12-01 02:00", "--until", "2026-12-01 03:00")["ann"]
    assert (later["runs"], later["memory_used"], later["cores_unused"]) == (1, 2000, 1)


def test_what_the_lab_does_not_measure_is_unknown_and_not_0(days, incident):
    day = (days / "scarce-1/hour-08", "--history", days / "scarce-1/history")
    for source in (day, [incident / "pool.negotop"]):
        rows = waste(*source).values()
        keys = ("memory_used", "cores_used", "gpus_used", "cores_unused", "stranded", "enough")
        assert {row[key] for row in rows for key in keys} == {None}
        assert all(row["memory_asked"] for row in rows)
    assert "The use of memory is unknown" in said(*day) and "carol ? of 6.84 GB" in said(*day)


def test_what_real_machines_measured(measured_jobs):
    """HTCondor 25.14 ran these, with a monitor that had each GPU a quarter busy."""
    rows = waste("--history", measured_jobs / "history")
    carol, dave, erin, frank = (rows[name] for name in ("carol", "dave", "erin", "frank"))
    # She held 300 MB, which the schedd rounds up, and computed for 8 s of 660.
    assert 300 < carol["memory_used"] < 330 and carol["cores_asked"] == 2
    assert carol["cores_used"] == pytest.approx(8 / 660, rel=0.3)
    assert (dave["gpus_asked"], dave["gpus_used"]) == (2, pytest.approx(0.5, abs=0.05))
    assert dave["cores_used"] == 0  # he slept, and was measured
    # Her request is an expression, which comes to far less now that she has a MemoryUsage.
    assert erin["memory_asked"] == 1000
    # Both of his short jobs held 200 MB, and the ad of one says 42.
    assert frank["memory_used"] is None


def test_the_manuals_example_is_of_that_pool(measured_jobs):
    """Alice's jobs are still running, so only their slots have their MemoryUsage."""
    manual = (DATA.parent.parent / "docs/usage.md").read_text("utf-8")
    example = manual.partition("```text\n")[2].partition("```")[0]
    pieces = [" ".join(piece.split()) for piece in example.split("…")]
    text = said(measured_jobs / "pool")
    assert "alice 305 MB" in pieces[1] and [each for each in pieces if each not in text] == []


@pytest.mark.parametrize(
    ("history", "core_hours"),
    [
        ([hog(), *kept_waiting(0)], 14),
        ([hog(), *kept_waiting(1.5)], 3.5),
        ([hog(), *kept_waiting(0, jobs=2)], 4),
        ([hog(), *kept_waiting(2)], 0),
        ([hog(used=MACHINE // 2), *kept_waiting(0)], 0),
        # The quarter of the memory that is spare would serve a quarter of the cores.
        ([hog(used=3 * MACHINE // 8), *kept_waiting(0)], 4),
        ([hog(), *kept_waiting(0, RequestMemory=1)], 0),
        (
            [
                hog(),
                *kept_waiting(0),
                job("eve", 30, 3, 1, queued=0, RequestCpus=8, RequestMemory=1),
            ],
            0,
        ),
        ([hog(), *kept_waiting(0, RequestCpus=8)], 0),
        ([hog(), *kept_waiting(0, RequestMemory=2 * MACHINE)], 0),
        ([hog(used=0), *kept_waiting(0)], None),
        ([hog(hours=0.1), *kept_waiting(0)], None),
        ([hog(LastRemoteHost='"slot1_1@gone"'), *kept_waiting(0)], None),
    ],
    ids=[
        *("all along", "for a time", "few wait", "nobody waits", "a fair request", "some is spare"),
        *(
            "it fits",
            "fragmented",
            "it lacks cores",
            "it never fits",
            "unmeasured",
            "too short",
            "no machine",
        ),
    ],
)
def test_cores_are_stranded_only_while_a_job_waits_for_spare_memory(tmp_path, history, core_hours):
    stranded = waste(save(tmp_path, history))["ann"]["stranded"]
    assert stranded == (core_hours and pytest.approx(core_hours, rel=0.02))


def test_it_agrees_with_the_finding(days, scarce):
    [finding] = over_requesting(days, 700)
    around = ("--since", "2026-12-01 12:15:00", "--until", "2026-12-01 12:16:00")
    row = waste(scarce, "carol", *around)["carol"]
    assert row["stranded"] * 60 == pytest.approx(finding.figures["cores"], abs=1)
    assert row["memory_used"] == finding.figures["used"]


def test_a_history_alone_does_not_show_what_was_stranded(scarce):
    text = said("--history", scarce / "history.ads")
    assert "carol 700 MB of 6.84 GB 896 MB" in text and "add --pool" in text
    assert "SIMULATED" not in text and "stranded about" not in text


def test_one_job_in_a_hundred_may_need_more_than_is_enough(tmp_path):
    peaks = [*[700] * 199, 7000]
    history = [
        job("ann", n + 1, n, 1, RequestMemory=8000, MemoryUsage=mb) for n, mb in enumerate(peaks)
    ]
    history += [job("bob", 201, 0, 1, RequestMemory=1300, MemoryUsage=700)]
    rows = waste(save(tmp_path, history))
    assert (rows["ann"]["enough"], rows["ann"]["exceeded_by"]) == (896, 1)
    assert rows["bob"]["enough"] is None
    assert "sufficed for all but 1 of the 200 measured runs of ann" in said(tmp_path, "--no-replay")


def test_the_replay_follows_the_answer_and_is_what_sim_gives(scarce):
    text = negotop("usage", scarce, "--waste", "--until", "12:00").stdout
    answer, _, replay = text.partition("SIMULATED")
    assert "stranded about" in " ".join(answer.split())
    _, _, _, *arguments = shlex.split(replay.splitlines()[-1])
    own = negotop("sim", scarce, *arguments).stdout

    def carols(table):
        return next(
            line.split() for line in table.splitlines() if line.lstrip().startswith("carol")
        )

    assert carols(replay) == carols(own)
    _, before, _, after, *_ = carols(replay)
    assert float(after) > float(before)


def test_a_long_period_is_replayed_where_most_was_stranded_and_within_its_time(tmp_path):
    history = [hog(1), hog(2, 50), *kept_waiting(50, 52), hog(3, 100)]
    nothing = dict.fromkeys(["events", "since", "until"])
    pool = str(save(tmp_path, history))
    options = UsageOptions(inputs=[], histories=[], pool=pool, no_pool=False, **nothing)
    reading = Reading(options, in_detail=True)
    setup, wasted = Setup(reading.pool, history=reading.history), waste_of(reading, reading.usage())
    replay = replay_with_enough(setup, wasted, lambda _: None, patience=0)
    assert replay.until.timestamp() - replay.since.timestamp() == DAY
    assert replay.since <= datetime.fromtimestamp(T0 + 50 * HOUR) < replay.until
    assert replay.comparison is None and "given up" in replay_in_words(replay)


def test_a_larger_pool_is_replayed_for_less_time(tmp_path):
    """However much of the period the history lacks."""
    save(tmp_path, [hog(1, 0, 20)], cores=25_000)
    text = said(tmp_path, "--since", "2026-11-01")
    assert "The input covers only 3%" in text and "from 2026-12-01 16:00 to 20:00" in text
    assert "the last 4 h" in text and "--seeds 3" in text


def test_json_and_csv_have_the_same_figures_and_names_stay_text(tmp_path):
    save(tmp_path, [hog(User='"+ann@x"'), *kept_waiting(0)])
    ann, bob = json_of("usage", tmp_path, "--waste")
    assert ann["replay_pool_after"] > 0 and ann["replay_since"] == ann["since"]
    assert bob["replay_pool_after"] is None
    cells, _ = csv.DictReader(io.StringIO(negotop("usage", tmp_path, "--waste", "--csv").stdout))
    assert list(cells) == list(ann) and cells["name"] == "'+ann@x"
    assert (float(cells["stranded"]), cells["cores_used"]) == (ann["stranded"], "")


def test_the_answer_stands_if_the_replay_fails(tmp_path):
    save(tmp_path, [hog(User='"a=b@x"'), *kept_waiting(0)])
    done = negotop("usage", tmp_path, "--waste", "--csv")
    assert done.returncode == 0 and "a=b@x" in done.stdout and "given up" in done.stderr


@pytest.mark.parametrize("flags", [["--waste", "--no-replay"], []])
def test_many_submitters_fit_a_screen(tmp_path, flags):
    history = [
        job(f"u{n}", n + 1, n / 8, 1, MemoryUsage=90, RemoteUserCpu=3000) for n in range(150)
    ]
    history.append(job("worst", 151, 0, 3, MemoryUsage=1, RemoteUserCpu=1))
    text = negotop("usage", save(tmp_path, history), *flags).stdout
    assert len(text.splitlines()) < 30 and "\nworst " in text and "139 more submitters" in text
    assert negotop("usage", tmp_path, *flags, "--all").stdout.count("\nu") == 150


def test_what_it_cannot_do_is_refused(days):
    assert "--history" in failure("usage", days / "defrag-1/NegotiatorLog", "--waste", status=2)
    assert "--by" in failure("usage", "--waste", "--by", "day", status=2)
