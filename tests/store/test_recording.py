import json
import os
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given

from negotop.errors import NegotopError
from negotop.pipeline.explaining import explain_stored
from negotop.store import codec
from negotop.store.files import open_recording
from negotop.store.recording import pack
from negotop.store.scratch import Scratch
from tests.damage import RANDOM
from tests.recorded import explained, failure, json_of, negotop, read, record, stored


@pytest.fixture
def night(tmp_path):
    return tmp_path / "night.negotop"


@pytest.mark.parametrize(
    "words",
    [
        ["rotated/NegotiatorLog"],
        ["collector_down/NegotiatorLog"],
        ["both_logs/MatchLog"],
        ["claim_reuse/NegotiatorLog", "--events", "claim_reuse/EventLog"],
        ["parallel_groups_with_pool/NegotiatorLog", "--pool", "parallel_groups_with_pool/pool"],
    ],
)
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_recording_reports_the_same_bytes_as_its_log(logs, night, words, form):
    direct = negotop("report", *words, *form, "--record", night, cwd=logs)
    assert direct.stdout and negotop("report", night, *form).stdout == direct.stdout


@pytest.mark.parametrize("story", ["busy_default", "claim_refused", "cycle_delay"])
def test_any_cycle_is_explained_by_itself_as_it_was_in_its_run(logs, night, story):
    text = (logs / story / "NegotiatorLog").read_text()
    record(night, text)
    with closing(open_recording(night)) as recording:
        again = [explain_stored(recording, position) for position in range(len(recording))]
    assert again == explained(read(text))


def test_it_holds_observations_by_name_so_that_fields_may_come_and_go(logs, night):
    negotop("report", logs / "oversubscribed/NegotiatorLog", "--record", night)
    before = json_of("report", night)
    with closing(sqlite3.connect(night, isolation_level=None)) as database:
        [(blob,)] = database.execute("SELECT observed FROM cycles")
        body = json.loads(codec.inflate(blob))
        assert "findings" not in body and "standings" not in body
        body["from_a_later_release"] = body["turns"][0]["from_a_later_release"] = 1
        database.execute("UPDATE cycles SET observed = ?", [codec.pack(body)])
    assert json_of("report", night) == before


def test_only_its_owner_can_read_it(logs, night):
    negotop(
        "report",
        logs / "cycle_delay/NegotiatorLog",
        "--record",
        night,
        preexec_fn=lambda: os.umask(0),
    )
    assert night.stat().st_mode & 0o777 == 0o600


def test_the_dashboards_own_history_is_bounded(busy):
    cycles = explained(read(busy))
    with closing(Scratch(most_bytes=90_000)) as history:
        history.append(list(map(pack, cycles)))
        assert history.cycle(34) == cycles[34].cycle
        assert history.point(1).matches == len(cycles[1].cycle.matches)
        assert history.sample(1, "group_astro") is None
        with pytest.raises(NegotopError, match="--record keeps them all"):
            history.cycle(1)


def test_no_other_file_is_overwritten(logs, tmp_path, night):
    log, notes = logs / "cycle_delay/NegotiatorLog", tmp_path / "notes.txt"
    notes.write_text("mine")
    assert "left alone" in failure("report", log, "--record", notes)
    assert notes.read_text() == "mine"
    negotop("sim", "--cycles", "1", "--record", night)
    assert "holds another run (sim demo)" in failure("report", log, "--record", night)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 99", "is in recording format 99; upgrade negotop"),
        ("PRAGMA application_id = 5", "is not a negotop recording"),
        ("UPDATE cycles SET observed = x'00' WHERE id = 2", "is damaged"),
        ("CREATE TRIGGER t AFTER INSERT ON cycles BEGIN DELETE FROM cycles; END", "is damaged"),
    ],
)
def test_a_damaged_or_newer_recording_is_named_and_left_untouched(logs, night, change, message):
    negotop("report", logs / "cycle_delay/NegotiatorLog", "--record", night)
    with closing(sqlite3.connect(night, isolation_level=None)) as database:
        database.execute(change)
    before = night.read_bytes()
    assert message in failure("report", night)
    assert night.read_bytes() == before


@pytest.fixture(scope="module")
def whole(tmp_path_factory, logs):
    path = tmp_path_factory.mktemp("r") / "whole.negotop"
    negotop("report", logs / "claim_refused/NegotiatorLog", "--record", path)
    return path


@given(RANDOM)
def test_flipped_bytes_give_whole_cycles_or_a_message(whole, random):
    data, damaged = bytearray(whole.read_bytes()), whole.with_name("damaged.negotop")
    for _ in range(random.choice([1, 20])):
        data[random.randrange(len(data))] = random.randrange(256)
    damaged.write_bytes(data[: random.choice([len(data), len(data), random.randrange(len(data))])])
    try:
        assert {cycle.text for cycle in stored(damaged)} <= {cycle.text for cycle in stored(whole)}
    except NegotopError as error:
        assert "damaged.negotop" in str(error)
