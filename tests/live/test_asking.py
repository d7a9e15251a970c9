"""What real schedds show of their transforms, routes, DAGs and histories."""

import pytest

from negotop.inputs.pools.snapshot import load_snapshot
from negotop.inputs.pools.source import directory_of
from negotop.inputs.pools.survey import Survey
from negotop.pool.beyond import Beyond, Taker
from negotop.pool.transforms import transform_behind
from tests.lab.sandbox import wait_for
from tests.lab.stories import static_slots, submit
from tests.live.test_why import SLEEP, start, why
from tests.recorded import json_of, negotop, wait_until

HOST = "cm.example.org"
AP2 = f"ap2@{HOST}"
RULES = """
FLOCK_TO = 127.0.0.1:9619
SITE_OS = "Alma"
JOB_TRANSFORM_NAMES = Os
JOB_TRANSFORM_Os @=end
   REQUIREMENTS Owner == "alice"
   SET Environment "KEY=/SECRET"
   SET Requirements $(MY.Requirements) && TARGET.OpSysName is $(SITE_OS)
@end
JOB_ROUTER_ROUTE_NAMES = Local
JOB_ROUTER_POLLING_PERIOD = 1
JOB_ROUTER_SOURCE_JOB_CONSTRAINT = target.WantRoute is true
JOB_ROUTER_ROUTE_Local @=end
   UNIVERSE vanilla
   MaxIdleJobs = 1
   SET WantRoute false
@end
"""
CLAUSE = 'TARGET.OpSysName is "Alma"'


@pytest.fixture
def queue(pool):
    start(pool, **static_slots(1), DAGMAN_QUEUE_UPDATE_INTERVAL=1, DAGMAN_USER_LOG_SCAN_INTERVAL=1)
    return lambda *words: pool.run("condor_q", "-allusers", *words).split()


def test_what_lies_beyond_the_negotiator(pool, queue, tmp_path):
    with (pool.work / "policy.config").open("a") as config:
        config.write(RULES)
    pool.run("condor_reconfig", "-schedd")
    wait_for("the transform", lambda: "setup as transform rule" in pool.log("SchedLog"))
    pool.start("/usr/libexec/condor/condor_job_router")
    own = {"NEGOTIATOR_LOG": "/lab/log/Second", "SPOOL": "/lab/spool2"}
    pool.start("negotiator", NEGOTIATOR_NAME="gpus", NEGOTIATOR_SLOT_CONSTRAINT="false", **own)
    submit(pool, "alice", 50, 600)
    submit(pool, "bob", 2, 600, requirements=CLAUSE, **{"+WantRoute": "true"})
    wait_for("the router", lambda: "External" in queue("2", "-af", "Managed"))
    wait_for("the second", lambda: len(pool.status("-negotiator", "-af", "Name")) == 2)

    negotop("snapshot", tmp_path / "saved", "--negotiator", HOST)
    saved = "".join(file.read_text() for file in (tmp_path / "saved").iterdir())
    assert "SECRET" not in saved and "127.0.0.1" not in saved
    followed = Survey(directory_of(None, None), HOST, grouped=True).pool()
    assert sum(job.ad["clusterid"] == "1" for job in followed.jobs) == 1
    for each in (followed, load_snapshot(tmp_path / "saved")):
        [alices, *_], [bobs, *_] = each.idle.values()
        beyond = {Taker.NEGOTIATOR: (f"gpus@{HOST}",), Taker.FLOCKING: ()}
        assert dict(Beyond(each).may_take(alices, True)) == beyond
        assert dict(Beyond(each).may_take(bobs, True)) == beyond | {Taker.JOB_ROUTER: ("Local",)}
        assert transform_behind(CLAUSE, each.schedds[HOST], alices.ad) == "Os"
        assert transform_behind(CLAUSE, each.schedds[HOST], bobs.ad) is None


def test_a_stuck_dag_and_an_id_on_two_schedds(pool, queue):
    pool.start_another_schedd()
    folder = pool.work / "dag"
    folder.mkdir()
    folder.chmod(0o777)
    (folder / "big.sub").write_text(f"{SLEEP}request_cpus = 99\nqueue 2\n")
    (folder / "inner.dag").write_text("JOB a big.sub\nJOB b big.sub\nPARENT a CHILD b\n")
    (folder / "all.dag").write_text("SUBDAG EXTERNAL inner inner.dag\n")
    pool.run("env", "-C", "/lab/dag", "condor_submit_dag", "all.dag", user="alice")
    wait_for("ap2", lambda: len(pool.status("-schedd", "-af", "Name")) == 2)
    submit(pool, "bob", 1, 600, schedd=AP2, request_cpus=99)
    wait_for("the nodes", lambda: len(queue("-af", "ProcId")) == 4)

    dag = why("1")
    assert (dag["subject"], dag["cause"]) == (f"{HOST}#1.0", "never-fits")
    assert "it is stuck" in dag["text"] and f"{AP2}#1.0 of bob is in the queue" in dag["text"]

    pool.run("condor_rm", "1")
    wait_until(lambda: not queue("-af", "ProcId"))
    [gone] = json_of("why", "1.0")
    assert gone["cause"] == "finished" and f"{AP2}#1.0 of bob is in the queue" in gone["text"]
    assert why("ap2#1.0")["cause"] == "never-fits"
