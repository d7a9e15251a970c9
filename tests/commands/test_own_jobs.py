"""`why` and `when` for a user who asks about her own jobs."""

import re
import socket

import pytest

from tests.commands.queues import HELD, RUNNING, dagman, job, long_form, node
from tests.commands.test_when import STEADY, said
from tests.diagnose.asking import ask, pool_of, text_of
from tests.recorded import failure, json_of, negotop
from tests.sim.running import config, jobs, machines, setup_of
from tests.sim.saving import save

AT_QUOTA = (
    config(GROUP_NAMES="group_a, group_b", GROUP_QUOTA_group_a=2, GROUP_QUOTA_group_b=6)
    + machines("cpus = 8\npartitionable = false")
    + jobs("group_a.ann", 5)
)


@pytest.fixture(autouse=True)
def as_ann(monkeypatch):
    monkeypatch.setenv("LOGNAME", "ann")


def on_the_access_point(pool, schedd, *others):
    hosts = {schedd: socket.gethostname(), **dict.fromkeys(others, "elsewhere")}
    ads = ({"Name": name, "Machine": host} for name, host in hosts.items())
    (pool / "schedds.ads").write_text(long_form(ads))
    return pool


def clusters_in(pool):
    [answer] = json_of("why", "--pool", pool, "--no-forecast")
    return {each["subject"]: each for each in answer["clusters"]}


def test_each_cluster_and_dag_has_the_cause_that_why_gives_it(pool_with):
    pool = pool_with(
        dagman("1.0", Failed=1, Queued=2, Unready=4),
        node("2.0", status=RUNNING),
        dagman("3.0", Queued=1) | {"DAGManJobId": 1},
        node("4.0", of=3, status=HELD, HoldReason="no input"),
        job("5.0", status=RUNNING, AccountingGroup="group_a.pipeline"),
        job("5.1", AccountingGroup="group_a.pipeline"),
        job("6.0", status=RUNNING),
        job("7.0", "bo", AccountingGroup="group_a.ann"),
    )
    clusters = clusters_in(pool)
    causes = {name: each["cause"] for name, each in clusters.items()}
    assert causes == {"1": "held", "5": "never-fits", "6": "running"}
    assert causes == {name: json_of("why", name, pool)[0]["cause"] for name in causes}
    assert clusters["1"]["jobs"] == {"running": 1, "held": 1}
    text = said("why", "--pool", pool)
    assert text.startswith("ann has 5 jobs on ap1: 3 running, 1 held and 1 waiting.")
    assert "1 (DAG) 1 1 held, 1 failed node, 4 nodes to come" in text
    assert 'Job 4.0 is held: "no input"' in text and "A node has failed in DAG 1" in text


def test_each_job_that_can_never_run_keeps_its_own_reason():
    needs = ["memory = 99999", "attributes = { RequestMemory = 'Typo * 2' }", "gpus = 1"]
    needs += ["requirements = 'HasA'", "requirements = 'HasB'"]
    text = text_of(ask("ann", pool_of(machines() + "".join(jobs("ann", 1, n) for n in needs))))
    reasons = ("too little memory", "RequestMemory = undefined", "no GPUs", "HasA", "HasB")
    assert [reason for reason in reasons if reason not in text] == []


def test_when_of_a_dag_is_of_its_nodes(pool_with):
    pool = pool_with(dagman("1.0", Queued=1, Unready=4), node("2.0"), job("3.0"))
    assert [line["job"] for line in json_of("when", "1", "--pool", pool)] == ["2.0"]
    assert "yet to submit are not counted" in said("when", "1", "--pool", pool)


def test_the_same_name_on_another_schedd(pool_with):
    pool = pool_with(job("ap1#4.0"), job("ap2#4.0", status=RUNNING), job("ap2#5.0", "bo"))
    assert list(clusters_in(pool)) == ["ap1#4", "ap2#4"]
    on_the_access_point(pool, "ap2", "ap1")
    assert [(name, each["cause"]) for name, each in clusters_in(pool).items()] == [("4", "running")]
    assert "1 job of a user of the same name on ap1 is left out" in said("why", "--pool", pool)


def test_hundreds_of_clusters_fit_a_screen_and_the_stuck_one_is_shown(pool_with):
    running = (job(f"{cluster}.0", status=RUNNING) for cluster in range(2, 302))
    pool = pool_with(job("1.0", status=HELD), *running)
    text = negotop("why", "--pool", pool).stdout
    assert len(text.splitlines()) < 24
    assert re.search(r"(?m)^1 +0 +1 held$", text) and re.search(r"(?m)^295 more +295$", text)
    assert len(negotop("why", "--pool", pool, "-v").stdout.splitlines()) > 301


def test_one_with_no_jobs_is_told_what_to_ask(pool_with):
    pool = pool_with(job("4.0", "bo"), job("4.1", "bo"), job("5.0", "cy"))
    text = said("why", "--pool", pool)
    assert text.startswith("ann has no jobs in this pool. `negotop why NAME`")
    assert "bo has the most jobs waiting: 2 of 3" in text
    assert clusters_in(pool) == {}


def test_mistakes():
    assert "no pool here" in failure("why")
    assert "need a NAME" in failure("why", "--since", "2h", status=2)
    assert "not both" in failure("when", "ann", "--all", status=2)


@pytest.mark.parametrize("name", [[], ["1.4"], ["1"], ["ann"]])
def test_what_takes_an_admin_is_a_message_to_send(tmp_path, monkeypatch, name):
    pool = save(setup_of(AT_QUOTA), 2, tmp_path / "pool")
    text = said("why", *name, "--pool", pool)
    assert "You could send one" in text and "Could you let group_a use the cores" in text
    assert "GROUP_" not in text
    monkeypatch.setenv("LOGNAME", "root")
    asked_of_the_admin = re.search(r"`negotop why (\S+)` has the details", text)[1]
    assert "If you set GROUP_ACCEPT_SURPLUS" in said("why", asked_of_the_admin, "--pool", pool)


def test_a_fault_is_a_message_too(field, monkeypatch):
    monkeypatch.setenv("LOGNAME", "alice")
    text = said("why", "--pool", field / "broken_slot/pool")
    assert '"My job 1.0 waits, like 3 more of mine: the slots that suit it are broken.' in text


def test_no_user_is_prompted_to_ask_for_others_jobs_to_be_evicted(tmp_path, monkeypatch):
    scenario = (
        machines("cpus = 2\npartitionable = false")
        + "[[submitters]]\nname = 'bo'\npriority = 90000\n"
        + jobs("bo", 2, "runtime = '9h'")
        + jobs("ann", 1, "at = '2m'")
    )
    pool = save(setup_of(scenario), 5, tmp_path / "pool")
    assert json_of("why", "2.0", pool)[0]["remedies"] == []
    monkeypatch.setenv("LOGNAME", "root")
    assert "PREEMPTION_REQUIREMENTS" in json_of("why", "2.0", pool)[0]["remedies"][0]["change"]


@pytest.mark.parametrize(("used", "is_offered"), [(3000, True), (4500, False)])
def test_a_smaller_request_is_tried_on_the_whole_cluster(tmp_path, used, is_offered):
    too_large = f"memory = 5000\nattributes = {{ MemoryUsage = {used} }}"
    scenario = machines("memory = 4096", count=2) + jobs("ann", 3, too_large)
    pool = save(setup_of(scenario), 2, tmp_path / "pool")
    [answer] = json_of("why", "--pool", pool)
    assert len(answer["remedies"]) == is_offered
    for remedy in answer["remedies"]:
        assert not remedy["needs_admin"]
        assert "would start 2 of these jobs instead of 0" in remedy["effect"]
        assert "`condor_qedit 1 RequestMemory 4096`" in remedy["effect"]


@pytest.mark.parametrize(("more", "remedies"), [("", 1), ("cpus = 99", 0)])
def test_on_a_full_pool_a_change_must_let_some_machine_run_it(tmp_path, more, remedies):
    scenario = (
        machines("memory = 8192")
        + jobs("bo", 8, "runtime = '9h'")
        + jobs("ann", 2, f"memory = 9000\n{more}")
    )
    text = negotop("why", "--pool", save(setup_of(scenario), 2, tmp_path / "pool")).stdout
    assert " ".join(text.split()).count("could run them, though not at once") == remedies
    assert text.count("`condor_qedit 2 RequestMemory 8192`") == remedies  # on one line


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    """Cluster 3 starts only when the 80 jobs of cluster 1 have, and 4 never does."""
    scenario = STEADY + jobs("ann", 2, "runtime = '10m'") + jobs("ann", 1, "cpus = 64")
    pool = save(setup_of(scenario), 372, tmp_path_factory.mktemp("steady") / "pool")
    return on_the_access_point(pool, "ap.example.org")


def test_each_cluster_gets_a_start_and_an_end(steady):
    [answer] = json_of("why", "--pool", steady)
    first, second, hopeless = answer["clusters"]
    minutes = [
        each[key]["likely"] / 60 for each in (first, second) for key in ("next_start", "last_end")
    ]
    assert minutes == pytest.approx([8, 28, 28, 38], abs=4)
    assert (hopeless["next_start"], hopeless["last_end"]) == (None, None)
    before, after = said("why", "--pool", steady).split("next starts in")
    assert "the pool as of" in before and re.search(r"3 \d+ min", after)


def test_bare_when_is_about_her_jobs_on_her_access_point(steady, monkeypatch):
    def is_of_everyone(*more):
        return "3 jobs get no time" in said("when", "--pool", steady, *more)

    assert not is_of_everyone() and is_of_everyone("--all")
    assert len({line["submitter"] for line in json_of("when", "--pool", steady)}) == 2
    assert "4 no time no time never fits" in said("when", "--pool", steady)
    changed = said("when", "--pool", steady, "--set", "machines=+1:cpus=64,memory=512G")
    assert ["pool busy" in side for side in changed.split("With machines")] == [True, False]
    monkeypatch.setenv("LOGNAME", "root")
    assert is_of_everyone()
