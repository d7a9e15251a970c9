"""What users stored with earlier releases. These files never change."""

import json
import lzma
import resource
import shutil
import sqlite3
import zlib
from contextlib import closing

import pytest

from negotop.inputs.pools.snapshot import load_snapshot
from negotop.model.kept import Kept, Resumption
from negotop.model.runs import LATEST
from negotop.store.files import open_recording
from negotop.store.recording import Recording
from negotop.store.tallies import load_tally
from tests.driving import dashboard
from tests.keeping import news_in
from tests.log.writing import minutes
from tests.recorded import DATA, failure, json_of, negotop, stored

ADDED = {"negotiator", "capacity", "figures", "schedd_name", "running", "longest", "machines"}


def as_printed_then(cycles):
    """Without the keys that have been added since, and the wording, which is worked out anew."""
    for cycle in cycles:
        for key in ("waiting", "expected_starts", "changes"):
            cycle.pop(key, None)
        for diagnosis in cycle["diagnoses"]:
            diagnosis.pop("reason", None)
        for finding in cycle["findings"]:
            assert finding.pop("text")
            finding.pop("scope", None)
        cycle["findings"].sort(key=lambda finding: (finding["code"], finding["subject"] or ""))
        parts = (each for value in cycle.values() if isinstance(value, list) for each in value)
        for part in (cycle, *(each for each in parts if isinstance(each, dict))):
            for key in ADDED & part.keys():
                del part[key]
    return cycles


@pytest.fixture
def old(tmp_path):
    return shutil.copy(DATA / "format-1.negotop", tmp_path / "old.negotop")


@pytest.fixture(scope="module")
def printed():
    """By the release that made the recording."""
    lines = lzma.decompress((DATA / "format-1.json.xz").read_bytes()).splitlines()
    cycles = as_printed_then(list(map(json.loads, lines)))
    # A group now has the cause that most of its jobs have.
    [group] = (each for each in cycles[11]["groups"] if each["name"] == "group_astro")
    group["outcome"] = "busy"
    return cycles


def test_format_1_opens_whole_and_untouched(old, printed):
    assert as_printed_then(json_of("report", old)) == printed
    assert "Started Negotiation Cycle" in stored(old)[0].text
    assert old.read_bytes() == (DATA / "format-1.negotop").read_bytes()


async def test_format_1_in_the_dashboard(old, printed):
    async with dashboard("replay", old) as screen:
        await screen.loaded()
        await screen.press(">")
        await screen.sees(f"cycle {len(printed)} of {len(printed)}")
        assert "no allocation" in screen.text()


def test_continuing_format_1_migrates_it(old, printed, tmp_path):
    texts = [cycle.text for cycle in stored(old)]
    assert (
        negotop("report", "-", "--record", old, input=minutes("10:00", 2, "2027-01-20")).returncode
        == 0
    )
    assert as_printed_then(json_of("report", old))[:-2] == printed
    assert [cycle.text for cycle in stored(old)][:-2] == texts
    assert isinstance(open_recording(old), Recording) and list(tmp_path.iterdir()) == [old]


def test_a_migration_that_fails_changes_nothing(old, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    failure("report", "-", "--record", old, input=minutes("10:00", 2), preexec_fn=small_disk)
    assert old.read_bytes() == (DATA / "format-1.negotop").read_bytes()
    assert list(tmp_path.iterdir()) == [old]


def test_a_snapshot_in_format_1(logs):
    pool = load_snapshot(logs / "start_refuses/pool")
    assert (len(pool.slots), len(pool.jobs), pool.accounts["alice@example.org"].priority) == (
        1,
        1,
        500,
    )
    assert pool.config.number("NEGOTIATOR_INTERVAL") == 5


@pytest.mark.parametrize("name", ["d-job-format-1.negotop", "d-job-format-2.negotop"])
def test_the_values_of_dumped_ads_are_masked_as_they_are_read(tmp_path, name):
    """0.1.0 recorded the first from a log with D_JOB, and 0.4.0 converted it to the second."""
    old, copy = shutil.copy(DATA / name, tmp_path / name), tmp_path / "copy.negotop"
    assert "SECRET" in raw_text(old)
    [cycle] = stored(old)
    assert "SECRET" not in cycle.text and "\nApiKey = ...\n" in cycle.text
    for turn in cycle.turns:
        own = cycle.text[turn.at : turn.until].splitlines()
        assert f"Negotiating with {turn.submitter}" in own[1] and "Successfully" in "".join(own)
    assert negotop("report", old, "--record", copy).returncode == 0
    assert "SECRET" not in raw_text(copy) and stored(copy) == [cycle]


def raw_text(recording):
    with closing(sqlite3.connect(recording)) as database:
        [(text,)] = database.execute("SELECT text FROM cycles")
    return zlib.decompress(text).decode()


def test_the_state_file_of_0_4_opens_whole(tmp_path):
    path = tmp_path / "pool.negotop.state"
    path.write_text(
        '{"start":"2027-01-04T17:44:42","fold":0,"cycles":{"finished":2},"matches":1,'
        '"troubles":[{"code":"reasons-not-logged","subject":null,"level":"warning"}]}'
    )
    tally = load_tally(path)
    assert (tally.cycles, tally.matches, tally.start.hour) == ({"finished": 2}, 1, 17)
    assert [(each.code, each.scope) for each in tally.troubles] == [("reasons-not-logged", "pool")]


def test_a_recording_from_before_the_runs_takes_them_and_keeps_its_cycles(incident, tmp_path):
    path = shutil.copy(DATA / "d-job-format-2.negotop", tmp_path / "old.negotop")
    before = json_of("report", path)
    with closing(open_recording(path)) as recording:
        assert not recording.runs and recording.resumption() == Resumption()
        recording.keep(Kept(runs=list(news_in(incident / "jobs", set(), LATEST - 1))))
        assert sum(map(len, recording.runs.seen_since(0))) == 612
    assert before and json_of("report", path) == before
