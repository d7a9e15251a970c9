import re
import shutil

import pytest

from negotop.classad.classads import number
from negotop.diagnose.jobs.fit_details import in_detail
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.match.analysis import Analyst
from tests.lab.sandbox import VERSION

# Every lab slot has its template's, which misleads condor_q about larger jobs.
TOTAL_SLOT_MEMORY = 12000


def bare(clause):
    return re.sub(r"[\s()]", "", clause).lower()


@pytest.mark.parametrize(
    "name",
    [
        f"{family}-{n}"
        for family in ("requirements", "partitionable", "weighted")
        for n in (1, 2, 3)
    ],
)
def test_the_counts_agree_with_condor_q(pool, cases, name):
    pool.configure({})
    analyst = Analyst(load_snapshot(shutil.copytree(cases / name / "pool", pool.work / "pool")))
    compared = 0
    for job in [job for job in analyst.pool.jobs if job.id.endswith(".0")]:
        dumps = ("-jobads", "/lab/pool/jobs.ads", "-slotads", "/lab/pool/slots.ads")
        said, ours = (
            pool.run("condor_q", "-better-analyze", job.id, *dumps),
            in_detail(analyst, job),
        )
        # In 23.x its summary takes each partitionable slot as drained.
        able = sum(map(int, re.findall(r"(\d+) (?:match |are able)", said)))
        if VERSION == "23" and number(job.ad, "requestmemory") <= TOTAL_SLOT_MEMORY:
            assert ours.if_drained == able, said
        clauses = {bare(text): slots for text, slots in ours.clauses}
        for slots, text in re.findall(r"(?m)^\[\d+\] +(\d+)(?: +\d+)?  (.+)", said):
            if bare(text) in clauses:
                assert clauses[bare(text)] == int(slots), said
                compared += 1
    assert compared > 5
