"""Which job an id names, and the answers about clusters and DAGs."""

import gzip
import json

import pytest

from negotop.inputs.pools.snapshot import load_snapshot
from negotop.words.answers.inquiry import answer
from negotop.words.answers.job_ids import Asker
from negotop.words.answers.log_evidence import LogEvidence
from tests.commands.queues import DONE, HELD, RUNNING, dagman, job, long_form, node
from tests.commands.test_when import said
from tests.log.writing import cycle, matched, rejected, request, turn
from tests.recorded import json_of


def test_each_queue_that_has_the_id_gets_an_answer(pool_with):
    pool = pool_with(job("ap1#4.0"), job("ap2#4.0", "bo", RUNNING))
    answers = {each["subject"]: each["cause"] for each in json_of("why", "4.0", pool)}
    assert answers == {"ap1#4.0": "never-fits", "ap2#4.0": "running"}


def test_the_local_schedds_job_goes_first(pool_with):
    pool = load_snapshot(pool_with(job("ap1#4.0"), job("ap2#4.0", "bo"), job("ap1#5.0")))
    [own], _ = answer(LogEvidence("4.0"), pool, Asker("ap2"))
    assert own.subject == "ap2#4.0" and "ap1#4.0 of ann is in the queue" in own.lines[-1]
    [other], _ = answer(LogEvidence("5.0"), pool, Asker("ap2"))
    assert other.subject == "ap1#5.0"


FORMS = {
    "long": lambda ads: long_form(ads).encode(),
    "schedd": lambda ads: long_form(ads, "*** Offset = 0\n").encode(),
    "packed": lambda ads: gzip.compress(long_form(ads).encode()),
    "jsonl": lambda ads: "\n".join(map(json.dumps, ads)).encode(),
    "json": lambda ads: json.dumps(ads, indent=0).encode(),
    "json on one line": lambda ads: json.dumps(ads).encode(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("proc", [0, 3333, 6999])
def test_a_history_shows_who_else_has_used_the_id(pool_with, tmp_path, form, proc):
    pool = pool_with(job(f"ap1#4.{proc}"), job("ap2#9.0"))
    ended = [job(f"ap2#4.{each}", f"bo{each}", DONE) for each in range(7000)]
    (tmp_path / "history").write_bytes(FORMS[form](ended))
    [only] = json_of("why", f"4.{proc}", pool, "--history", tmp_path / "history")
    assert only["subject"] == f"ap1#4.{proc}"
    assert f"ap2#4.{proc} of bo{proc} finished at" in only["text"]


def test_when_says_whose_job_it_is(pool_with):
    pool = pool_with(job("ap1#4.0"), job("ap2#9.0"), history=[job("ap2#4.0", "bo", DONE)])
    text = said("when", "4.0", "--pool", pool)
    assert "That is ap1#4.0." in text and "ap2#4.0 of bo finished" in text


def test_a_bare_number_is_a_cluster(pool_with):
    held = job("4.3", status=HELD, HoldReason="no input")
    queue = [job("4.1"), job("4.2"), held, job("4.4", status=RUNNING), job("5.7")]
    pool = pool_with(*queue, history=[job("3.0", status=DONE), job("3.1", status=DONE)])
    [cluster], [single] = json_of("why", "4", pool), json_of("why", "5", pool)
    assert (cluster["subject"], cluster["jobs"]) == ("4", {"never-fits": 2})
    assert "4 jobs in the queue: 2 waiting, 1 held and 1 running" in cluster["text"]
    assert "no input" in cluster["text"]
    assert (single["subject"], single["cause"], single["jobs"]) == ("5.7", "never-fits", None)
    assert said("when", "5", "--pool", pool).startswith("Job 5.7 of ann gets no time")
    for command in ("why", "when"):
        assert "3 of ann is in no queue: its last job finished" in said(
            command, "3", "--pool", pool
        )


def test_a_cluster_in_a_log_is_known_by_the_job_that_waits():
    log = cycle(turn(), request(of=9), *matched(), request(nth=2, of=9), rejected())
    assert said("why", "7", "-", input=log).startswith("Job 7.1 of ann seems to have been rejected")


@pytest.mark.parametrize(
    ("nodes", "cause", "phrases"),
    [
        ([node("2.0", status=RUNNING)], "running", ["1 running", "3 done; 2 not yet submitted"]),
        ([node("2.0"), node("2.1")], "never-fits", ["it is stuck: 1 node is", "2 jobs, such as"]),
        ([node("2.0", status=HELD, HoldReason="no input")], "held", ["it is stuck", "no input"]),
        ([node("2.0"), node("3.0", status=RUNNING)], "never-fits", ["cannot finish as things"]),
        ([node("ap2#2.0")], "running", ["none of its nodes"]),
        (
            [dagman("2.0", Queued=1) | {"DAGManJobId": 1}, node("3.0", of=2)],
            "never-fits",
            ["it is stuck", "Job 2.0 is a nested DAG", "Job 3.0: no machine"],
        ),
    ],
)
def test_a_dag_is_judged_by_its_nodes(pool_with, nodes, cause, phrases):
    pool = pool_with(dagman("1.0", Done=3, Queued=1, Unready=2), *nodes)
    [only] = json_of("why", "1", pool)
    assert only["cause"] == cause
    assert [phrase for phrase in phrases if phrase not in only["text"]] == []


def test_a_dag_with_a_failed_node(pool_with):
    pool = pool_with(dagman("1.0", Failed=1, Futile=2, Queued=1), node("2.0", status=RUNNING))
    text = said("why", "1.0", pool)
    assert "A node has failed" in text and "1 failed; 2 never to run" in text
