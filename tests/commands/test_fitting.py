"""Answers that would be too long for a screen."""

from tests.commands.queues import job
from tests.commands.test_when import said
from tests.recorded import json_of, negotop
from tests.sim.running import config, jobs, machines, setup_of
from tests.sim.saving import save


def test_details_give_way_and_every_cause_stays(tmp_path):
    misfits = (
        jobs("ann", 20, f"requirements = 'TARGET.{name * 30} =?= \"{name * 60}\"'")
        for name in "abcd"
    )
    scenario = machines("cpus = 2") + jobs("ann", 40, "runtime = '9h'") + "".join(misfits)
    scenario += jobs("ann", 1, "cpus = 64")
    pool = save(setup_of(scenario), 2, tmp_path / "pool", with_history=False)
    brief, whole = (negotop("why", "ann", pool, *more).stdout for more in ([], ["-v"]))
    answer, _, _ = brief.partition("\nNote: ")
    assert len(answer.splitlines()) < len(whole.partition("\nNote: ")[0].splitlines())
    assert brief.count("\n- ") == whole.count("\n- ") == 6
    assert "left out; -v shows all" in brief and "detail" in brief and "left out" not in whole
    assert all(name * 60 in brief for name in "abcd")  # no wait will mend these
    holders = "could run it are held by"
    assert holders not in " ".join(brief.split())
    assert holders in json_of("why", "ann", pool)[0]["text"]


def test_an_id_that_many_schedds_use_gets_a_line_for_each(pool_with):
    pool = pool_with(*(job(f"ap{n}#4.0") for n in range(6)))
    text = said("why", "4.0", pool)
    assert text.count("- Job ap") == 6 and "as in `negotop why ap0#4.0`" in text
    assert said("why", "4.0", pool, "-v").count("It is the only job") == 6


def test_an_example_names_its_schedd_if_the_id_could_mean_another_job(pool_with):
    pool = pool_with(job("ap1#4.0"), job("ap2#4.0", "bo"), job("ap2#5.0", "cy"))
    assert "- Job ap1#4.0:" in said("why", "ann", pool)
    assert "- Job 5.0:" in said("why", "cy", pool)


def test_when_shows_the_longest_queues(tmp_path):
    queues = "".join(jobs(f"user{n:02}", 2 + n, "runtime = '9h'") for n in range(15))
    scenario = config(NEGOTIATOR_CYCLE_DELAY=60) + machines("cpus = 1") + queues
    pool = save(setup_of(scenario), 2, tmp_path / "pool")
    words = ["when", "--pool", pool, "--horizon", "2m"]
    text = said(*words)
    assert "user14" in text and "user01" not in text and "3 more submitters left out" in text
    assert "user01" in said(*words, "-v")
