"""`negotop when`, on real days and on pools whose future is plain."""

import re
from statistics import mean

import pytest

from negotop.model.forecast import Range
from negotop.words.forecast import in_brief
from tests.recorded import failure, json_of, negotop
from tests.sim.running import HOUR, config, jobs, machines, setup_of, truth
from tests.sim.saving import save

# Two slots and jobs of ten minutes: two start every ten minutes. 62 minutes have passed.
STEADY = (
    config(NEGOTIATOR_CYCLE_DELAY=60, CLAIM_WORKLIFE=-1)
    + machines("cpus = 2\npartitionable = false")
    + jobs("ann", 80, "runtime = '10m'")
    + jobs("bo", 2, "cpus = 64")
)


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    return save(setup_of(STEADY), 62, tmp_path_factory.mktemp("steady") / "pool")


def said(*words, **options):
    done = negotop(*words, **options)
    assert done.returncode == 0, done.stderr
    return " ".join(done.stdout.split())


def history_until(day, moment, folder):
    records = re.findall(r"(?ms).*?^\*\*\*[^\n]*\n", (day / "history").read_text())
    ended = (r for r in records if int(re.search(r"(?m)^CompletionDate = (\d+)", r)[1]) <= moment)
    (folder / "history").write_text("".join(ended))
    return folder / "history"


def test_real_starts_fall_in_the_range_and_near_the_likely_time(days, tmp_path):
    errors, inside = [], []
    day = days / "defrag-1"
    real = truth(day)
    now = real["began"] + 4 * HOUR
    history = history_until(day, now, tmp_path)
    words = ["when", "--pool", day / "hour-04", "--history", history, "--horizon", "2h"]
    for line in json_of(*words):
        starts = (start - now for start, _ in real["jobs"][line["job"]]["runs"] if start >= now)
        start = min(next(starts, 2 * HOUR), 2 * HOUR)
        early, likely, late = (
            2 * HOUR if line[key] is None else line[key] for key in ("early", "likely", "late")
        )
        errors.append(abs(likely - start))
        inside.append(early - 60 <= start <= late + 60)
    assert len(errors) > 50 and mean(errors) < 20 * 60
    assert mean(inside) > 0.65


def test_each_job_has_its_place_its_cause_and_its_time(steady):
    lines = {line["job"]: line for line in json_of("when", "--pool", steady)}
    assert len(lines) == 66 + 2
    first, tenth, last = lines["1.14"], lines["1.23"], lines["1.79"]
    assert (first["schedd"], first["submitter"]) == ("ap.example.org", "ann@example.org")
    assert (first["place"], first["cause"], tenth["place"]) == (1, "busy", 10)
    assert first["likely"] == pytest.approx(8 * 60, abs=120)
    assert tenth["early"] < 48 * 60 < tenth["late"]
    assert last["likely"] == pytest.approx(328 * 60, rel=0.2)
    assert [lines["2.0"][key] for key in ("cause", *Range._fields)] == ["never-fits", *[None] * 3]


def test_nothing_is_given_beyond_the_horizon(steady):
    lines = json_of("when", "ann", "--pool", steady, "--horizon", "30m")
    assert max(line["late"] or 0 for line in lines) <= 1800
    assert lines[0]["likely"] and lines[-1]["early"] is None
    text = said("when", "1.79", "--pool", steady, "--horizon", "30m")
    assert "is unlikely to start in the next 30 min" in text


@pytest.mark.parametrize("name", ["ann", "1"], ids=["submitter", "cluster"])
def test_a_queue_has_an_end(steady, name):
    text = said("when", name, "--pool", steady)
    hours = re.search(r"The last job should end in about ([\d.]+) h", text)[1]
    assert float(hours) == pytest.approx(5.6, rel=0.2)


def test_a_job_that_cannot_start_gets_its_cause_and_no_time(steady):
    text = said("when", "2.0", "--pool", steady)
    assert "gets no time: no machine in the pool can run it" in text and "about" not in text
    assert "2 jobs get no time, such as 2.0" in said("when", "bo", "--pool", steady)


def test_so_does_one_that_needs_more_than_a_whole_limit(tmp_path):
    greedy = jobs("ann", 1, "attributes = { ConcurrencyLimits = '\"lic:3\"' }")
    pool = save(setup_of(config(LIC_LIMIT=2) + machines() + greedy), 2, tmp_path / "pool")
    assert "no time: it needs more than a concurrency limit" in said("when", "1.0", "--pool", pool)


def test_a_job_that_its_factory_has_yet_to_make_gets_a_time(tmp_path):
    pool = save(setup_of(STEADY), 62, tmp_path / "pool")
    factory = "JobMaterializeMaxIdle = 66\nJobMaterializeNextProcId = 80\nTotalSubmitProcs = 90\n"
    ads = (pool / "jobs.ads").read_text().replace("ClusterId = 1\n", f"ClusterId = 1\n{factory}")
    (pool / "jobs.ads").write_text(ads)
    [line] = json_of("when", "1.89", "--pool", pool)
    assert (line["cause"], line["place"]) == ("not-materialized", None)
    assert line["likely"] == pytest.approx(378 * 60, rel=0.2)


def test_a_job_that_is_not_waiting_gets_its_state(steady):
    assert said("when", "1.12", "--pool", steady).startswith("Job 1.12 of ann is running")
    assert "is in no queue: it finished at" in said("when", "1.0", "--pool", steady)
    assert "if it ever existed" in said("when", "9.0", "--pool", steady)


def test_with_no_history_it_says_so_and_the_range_widens(steady, tmp_path):
    bare = save(setup_of(STEADY), 62, tmp_path / "pool", with_history=False)
    [known], [guessed] = (json_of("when", "1.23", "--pool", pool) for pool in (steady, bare))
    assert guessed["late"] / guessed["early"] > 2 * known["late"] / known["early"]
    text = said("when", "1.23", "--pool", bare, "--horizon", "10m")
    assert "With no history of finished jobs" in text
    assert "should start" not in said("why", "1.23", bare)


def test_a_change_is_shown_beside_things_as_they_are(steady):
    text = said("when", "1.23", "--pool", steady, "--set", "machines=+9")
    before, after = map(int, re.findall(r"should start in about (\d+) min", text))
    assert "As things are:" in text and before > 35 and after <= 2


def test_a_job_s_arguments_have_no_say(days, tmp_path):
    """The lab's jobs carry their run times there."""
    day = days / "scarce-1"
    blanked = re.sub(r"(?m)^(Args|Arguments) = .*", r'\1 = "1"', (day / "history").read_text())
    (tmp_path / "history").write_text(blanked.replace("\nProcId", '\nArguments = "5"\nProcId'))
    words = ["when", "--pool", day / "hour-08", "--horizon", "10m", "--history"]
    assert json_of(*words, day / "history") == json_of(*words, tmp_path / "history") != []


def test_why_ends_with_the_forecast(steady):
    [answer] = json_of("why", "1.23", steady)
    assert re.match(r"It should start in about \d+ min \(", answer["text"].splitlines()[-1])
    assert "the first should start" in said("why", "ann", steady)
    assert "should start" not in said("why", "1.23", steady, "--no-forecast")
    assert "should start" not in said("why", "2.0", steady)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--horizon", "soon"], "--horizon must be a time"),
        (["--horizon", "0"], "--horizon must be a time"),
        (["node01"], "is a machine"),
        (["--set", "factor:an=5"], "did you mean ann"),
    ],
)
def test_mistakes(steady, words, message):
    assert message in failure("when", "--pool", steady, *words, status=2)


@pytest.mark.parametrize(
    ("times", "text"),
    [
        ((1200, 1800, 3300), "30 min (20 to 55)"),
        ((3000, 7200, 10800), "2 h (50 min to 3 h)"),
        ((600, 900, None), "15 min (10 min to unknown)"),
        ((600, None, None), "10 min or later"),
        ((5, 20, 50), "1 min"),
    ],
)
def test_a_range_in_words(times, text):
    assert in_brief(Range(*times)) == text


def test_a_wide_job_that_starves_is_offered_a_drain(tmp_path):
    scenario = (
        config(NEGOTIATOR_CONSIDER_PREEMPTION="false")
        + machines("cpus = 8\nattributes = { MaxJobRetirementTime = 7200 }", 2)
        + jobs("ann", 3000, "runtime = ['10m', '40m']")
        + jobs("bo", 1, "at = '5m'\ncpus = 8")
    )
    text = said("why", "2.0", "--pool", save(setup_of(scenario), 120, tmp_path / "pool"))
    assert "If you run `condor_drain -resume-on-completion node0" in text
    assert "it would start in about" in text and "That would evict no job" in text
