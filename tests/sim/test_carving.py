"""A partitionable slot's answers to claims that follow each other closely."""

from negotop.pool.config.settings import Config
from negotop.pool.jobs import Job
from negotop.sim.startd.machines import Machines

NAME = "slot1@node"
SLOT = {"name": f'"{NAME}"', "partitionableslot": "true", "cpus": "4", "requirements": "true"}


def job_of(cpus):
    return {"user": '"alice"', "requirements": "true", "requestcpus": cpus}


def test_the_size_of_a_claim_goes_by_the_job_the_slot_and_the_time():
    machines = Machines([SLOT], Config(), 0)
    small, growing = job_of("3"), job_of("CurrentTime")
    assert not machines.accepts(NAME, job_of("5"), 0)
    assert machines.accepts(NAME, growing, 4)
    assert not machines.accepts(NAME, growing, 5)
    assert machines.accepts(NAME, small, 5)
    machines.claim(NAME, Job("1.0", "alice", "schedd", small), 5)
    assert not machines.accepts(NAME, small, 5)
