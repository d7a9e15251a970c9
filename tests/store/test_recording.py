import resource
import sqlite3
import subprocess
from contextlib import closing

import pytest
from hypothesis import given

from negotop.errors import NegotopError
from negotop.output.jsonlines import to_json
from negotop.store.recording import LOG, Recording, Scratch
from tests.damage import RANDOM
from tests.recorded import NEGOTOP, as_json, cycle_texts, explained, failure, json_of, negotop, read, wait_until


@pytest.fixture
def night(tmp_path):
    return tmp_path / "night.negotop"


def stored(path):
    with closing(Recording.open(path)) as recording:
        return [recording.cycle(n, with_text=True) for n in range(len(recording))]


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


def test_it_keeps_all_that_a_pane_can_show(busy, night):
    cycles = explained(read(busy))
    with closing(Recording.to_write(night, LOG)) as recording:
        recording.append(cycles)
    assert stored(night) == cycles


@given(RANDOM)
def test_continuing_doubles_nothing_and_completes_a_cycle_cut_short(tmp_path_factory, busy, random):
    night, lines = tmp_path_factory.mktemp("r") / "night.negotop", "".join(cycle_texts(busy)[:8]).splitlines(True)
    for end in (random.randrange(len(lines)), len(lines), random.randrange(len(lines))):
        with closing(Recording.to_write(night, LOG)) as recording:
            recording.append(explained(read("".join(lines[:end]))), unless_present=True)
    assert list(map(to_json, stored(night))) == as_json(read("".join(lines)))


def test_it_can_be_read_while_written_and_after_kill_9(busy, tmp_path, night):
    log = tmp_path / "NegotiatorLog"
    log.write_text(busy)
    with subprocess.Popen([*NEGOTOP, "report", "--follow", log, "--record", night], stdout=subprocess.PIPE) as writer:
        try:
            assert writer.stdout.readline()
            wait_until(lambda: len(stored(night)) == 35)
        finally:
            writer.kill()
    assert len(json_of("report", night)) == 35


def test_a_full_disk_leaves_every_finished_cycle(night):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert "night.negotop" in failure("sim", "--cycles", "500", "--record", night, preexec_fn=small_disk)
    kept = json_of("report", night)
    assert kept and kept == json_of("sim", "--cycles", len(kept))


def test_the_dashboards_own_history_is_bounded(busy):
    cycles = explained(read(busy))
    with closing(Scratch(most_bytes=60_000)) as history:
        history.append(cycles)
        assert history.cycle(34, with_text=True) == cycles[34]
        assert (history.point(1).matches, history.sample(1, "group_astro")) == (len(cycles[1].matches), None)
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
        ("UPDATE cycles SET body = x'00' WHERE id = 2", "is damaged"),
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
        assert set(map(to_json, stored(damaged))) <= set(map(to_json, stored(whole)))
    except NegotopError as error:
        assert "damaged.negotop" in str(error)
