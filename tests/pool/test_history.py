"""A real schedd's history, in each form in which people have it."""

import gzip
import json
import re
from collections import Counter

import pytest
from hypothesis import given

from negotop.classad import classads
from negotop.errors import NegotopError
from negotop.inputs.histories import gather_files, with_rotations
from negotop.past.gathering import Gathering
from negotop.past.history_ads import PastJobs
from negotop.past.history_text import history_jobs
from negotop.past.stints import stints_of
from tests.damage import RANDOM
from tests.recorded import failure
from tests.sim.running import truth


@pytest.fixture(scope="module")
def records(days):
    """Among them are jobs that were evicted."""
    return re.findall(r"(?ms).*?^\*\*\*[^\n]*\n", (days / "preempt-1/history").read_text())[100:160]


def read(*paths, wanted=()):
    gathering = Gathering(wanted)
    gather_files(with_rotations(list(map(str, paths))), gathering, lambda text: None)
    return gathering.finish()


def written(folder, text, name="history"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def long_form(records):
    """As condor_history -long prints them: the newest first, and each sorted."""
    ads = (sorted(record.splitlines()[:-1], key=str.lower) for record in reversed(records))
    return "".join("\n".join(lines) + "\n\n" for lines in ads)


def objects(records):
    parse = classads.load().parseOne
    return [json.loads(parse(record.rpartition("***")[0]).printJson()) for record in records]


def as_a_table(records):
    """As pandas writes them: every job has every column, and whole numbers have a point."""
    rows = objects(records)
    rows[0]["NiceUser"] = False
    blank = dict.fromkeys(name for row in rows for name in row)
    pointed = ("ClusterId", "ProcId", "JobStatus", "JobUniverse", "QDate", "CompletionDate")
    return json.dumps([blank | row | {name: float(row[name]) for name in pointed} for row in rows])


FORMS = {
    "long": long_form,
    "json": lambda records: json.dumps(objects(records), indent=2),
    "jsonl": lambda records: "\n".join(map(json.dumps, objects(records))),
    "table": as_a_table,
    "gzip": lambda records: gzip.compress("".join(records).encode()),
    "windows": lambda records: "\ufeff" + long_form(records).replace("\n", "\r\n"),
    "twice": lambda records: "".join(records) * 2,
    "indented": lambda records: re.sub(r"(?m)^", "  ", long_form(records)),
    "no last line break": lambda records: long_form(records).rstrip(),
    "lower case": lambda records: re.sub(
        r"(?m)^\w+", lambda name: name[0].lower(), "".join(records)
    ),
}


def by_id(history):
    return sorted(history.jobs, key=lambda job: (job.cluster, job.proc))


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_jobs(records, tmp_path, form):
    plain = by_id(read(written(tmp_path, "".join(records), "plain")))
    assert len(plain) == 60
    assert by_id(read(written(tmp_path, FORMS[form](records)))) == plain


def test_rotations_beside_it_are_read_too(records, tmp_path):
    written(tmp_path, "".join(records[:20]), "history.20261201T100000")
    written(tmp_path, gzip.compress("".join(records[20:40]).encode()), "history.20261201T110000.gz")
    written(tmp_path, "not one", "history.notes")
    assert len(read(written(tmp_path, "".join(records[40:]))).jobs) == 60


@given(RANDOM)
def test_where_the_text_is_cut_does_not_matter(records, random):
    text = FORMS[random.choice(["long", "json", "twice"])](records[:3])
    cuts = sorted(random.sample(range(len(text)), 30))
    pieces = [text[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    ads = [list(history_jobs(each, "h", PastJobs((), Counter()))) for each in (pieces, [text])]
    assert ads[0] == ads[1] and len(ads[0]) >= 3


def test_only_what_matching_reads_is_kept(records, tmp_path):
    own = 'Site = Home\nHome = "x"\nQueue = "short"\nOther = 1\nRequirements = Site == "x" && '
    text = "".join(records).replace("Requirements = ", own)
    jobs = read(written(tmp_path, text), wanted=["queue"]).jobs
    assert {"site", "home", "queue", "requestmemory"} <= jobs[0].ad.keys()
    assert jobs[0].ad.keys().isdisjoint({"other", "cmd", "environment", "lastpublicclaimid"})
    assert len({id(job.kind) for job in jobs}) <= 4


def test_the_runs_of_a_job_are_the_real_ones(days):
    real = truth(days / "preempt-1")["jobs"]
    for job in read(days / "preempt-1/history").jobs:
        *lost, (start, end) = real[job.id]["runs"]
        assert abs(job.start - start) < 120 and abs(job.left - end) < 120
        seconds = sum(end - start for start, end in lost)
        assert sum(run.seconds for run in job.earlier_runs) == pytest.approx(seconds, abs=400)
    assert sum(len(job["runs"]) > 2 for job in real.values()) > 10


A_JOB = 'User = "a@x"\nClusterId = 7\nProcId = 0\nQDate = 1000\n'


def only(folder, *lines):
    return read(written(folder, A_JOB + "\n".join(lines)))


def test_a_job_that_was_removed_while_it_waited(tmp_path):
    [job] = only(tmp_path, "JobStatus = 3", "LastJobStatus = 1", "EnteredCurrentStatus = 1500").jobs
    [stint] = stints_of(job)
    assert (job.runtime, stint.ran, stint.start - stint.queued) == (None, False, 500)


def test_a_factorys_job_waits_from_when_it_was_made(tmp_path):
    ran = ["JobStatus = 4", "JobCurrentStartDate = 9000", "CompletionDate = 9100"]
    [job] = only(tmp_path, *ran, "JobMaterializeDate = 8990").jobs
    assert job.queued == 8990


def test_a_job_that_is_run_again_after_it_ends_well_loses_nothing(tmp_path):
    dates = ["JobStartDate = 2000", "JobCurrentStartDate = 2200", "CompletionDate = 2300"]
    counts = ["NumShadowStarts = 2", "NumJobCompletions = 2", "RemoteWallClockTime = 200"]
    [job] = only(tmp_path, "JobStatus = 4", *dates, *counts).jobs
    assert job.runtime == 200 and [stint.evicted for stint in stints_of(job)] == [False, False]


def test_a_request_that_reads_the_jobs_usage(tmp_path):
    asks = ["RequestMemory = MemoryUsage * 2", "MemoryUsage = 4000", "MemoryProvisioned = 1024"]
    [job] = only(tmp_path, "JobStatus = 4", "CompletionDate = 2000", *asks).jobs
    assert job.ad["requestmemory"] == "1024" and "memoryusage" not in job.ad


def test_jobs_that_took_no_slot_here_are_left_out(tmp_path):
    assert only(tmp_path, "CompletionDate = 2000", "JobUniverse = 7").jobs == []
    flocked = only(tmp_path, "CompletionDate = 2000", 'LastRemotePool = "cm2"')
    assert flocked.jobs == [] and "1 job that flocked" in flocked.remarks[-1]


def test_ads_that_run_together_are_left_out_and_counted(records, tmp_path):
    unended = records[0].rpartition("***")[0]
    history = read(written(tmp_path, "".join([unended, *records[1:5]])))
    assert len(history.jobs) == 3 and "2 jobs with no blank line" in history.remarks[-1]


def test_a_blank_line_in_an_ad(records, tmp_path):
    for text in ("".join(records[:3]), long_form(records[:3])):
        with pytest.raises(NegotopError, match="a blank line cuts the ad in two"):
            read(written(tmp_path, text.replace("\nProcId", "\n\nProcId", 1)))


def test_the_tail_of_a_history_may_begin_anywhere(records, tmp_path):
    text = "".join(["LastHoldReasonCode = 1\n*** Offset = 0\n", *records[:3]])
    assert len(read(written(tmp_path, text)).jobs) == 3


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('JobStatus = "4"', "whose JobStatus is in quotes"),
        ("JobStatus = 4 # done", "whose JobStatus is not a whole number"),
        ("QDate = 1796114829000", "whose QDate is not in seconds"),
    ],
)
def test_a_number_that_an_export_has_respelt(tmp_path, line, cause):
    assert only(tmp_path, "CompletionDate = 2000", line).jobs == []
    assert f"1 job {cause}" in failure("usage", "--history", tmp_path / "history")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ID     OWNER   SUBMITTED\n 1.0   alice   12/1 08:00\n", "holds no job ads"),
        ('```json\n[{"ClusterId": 1}]\n```', 'begins "```json"'),
        ('[{"ClusterId": 1}, {"Cluster', "in job number 2, the JSON is damaged or cut short"),
        (f"{A_JOB}CompletionDate = 2000\nRequirements = (1 +\n", "in job number 1, requirements"),
        ("ClusterId = 1\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_input(tmp_path, text, message):
    with pytest.raises(NegotopError, match=message):
        read(written(tmp_path, text))


def test_a_claim_that_failed_before_the_job_began_is_no_eviction(tmp_path):
    ad = (
        'User = "ann@x"\nClusterId = 1\nProcId = 0\nJobStatus = 4\nQDate = 1798800900\n'
        "JobStartDate = 1798800909\nJobCurrentStartDate = 1798800943\nNumShadowStarts = 2\n"
        "CompletionDate = 1798801036\nRemoteWallClockTime = 120.0\n"
    )
    for more, evictions in (("", 1), ("NumVacatesPreExecution = 1\n", 0)):
        (tmp_path / "history").write_text(ad + more)
        assert sum(stint.evicted for stint in read(tmp_path / "history").stints()) == evictions
