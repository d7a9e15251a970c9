"""Job ads for the queues that a test makes up."""

import json

NOW = 1798742500
IDLE, RUNNING, DONE, HELD = 1, 2, 4, 5


def job(name, owner="ann", status=IDLE, **more):
    schedd, _, job_id = name.rpartition("#")
    cluster, proc = map(int, job_id.split("."))
    return {
        "ClusterId": cluster,
        "ProcId": proc,
        "GlobalJobId": f"{schedd or 'ap1'}#{job_id}#1",
        "User": f"{owner}@x",
        "JobStatus": status,
        "JobUniverse": 5,
        "Requirements": False,
        "QDate": NOW - 600,
        "EnteredCurrentStatus": NOW - 600,
        "ServerTime": NOW,
        **more,
    }


def long_form(ads, between="\n"):
    def lines(ad):
        return "".join(f"{name} = {json.dumps(value)}\n" for name, value in ad.items())

    return "".join(lines(ad) + between for ad in ads)


def dagman(name, **nodes):
    report = {f"DAG_Nodes{state}": count for state, count in nodes.items()}
    report |= {"DAG_NodesTotal": sum(nodes.values()), "DAG_AdUpdateTime": NOW - 60}
    return job(name, status=RUNNING, JobUniverse=7, **report)


def node(name, of=1, **more):
    return job(name, DAGManJobId=of, **more)
