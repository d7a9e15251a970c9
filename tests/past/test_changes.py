"""One survey of a pool against the one before."""

import re

import pytest
from msgspec.structs import replace

from negotop.diagnose.changes import ChangeWatch
from negotop.inputs.pools.snapshot import Folder, dumps_in
from negotop.model.changes import Daemon, MachineOutline, Outline
from negotop.pool.assemble import assemble
from negotop.pool.outline import outline_of
from negotop.words.changes import change_lines
from tests.recorded import json_of
from tests.snapshots import Snapshot


def outline(snapshot):
    return outline_in(snapshot.folder)


def outline_in(folder):
    dumps = dumps_in(Folder(folder))
    return outline_of(assemble(dumps, "pool"), dumps, {}, now=0)


@pytest.fixture
def pool(cases, tmp_path):
    return Snapshot(cases / "groups-1", tmp_path)


def told(before, *afters):
    watch = ChangeWatch(before)
    return [line for after in afters for line in change_lines(watch.changes_in(after))]


def test_a_knob_is_told_once(pool):
    before = outline(pool)
    after = outline(pool.add("config", "NEGOTIATOR_INTERVAL = 7"))
    [line] = told(before, before, after, after)
    assert re.fullmatch(
        r"On the negotiator, NEGOTIATOR_INTERVAL (went from \d+|was set) to 7.", line
    )


def test_many_knobs_make_one_line(pool):
    before = outline(pool)
    pool.add("config", "A_LIMIT = 1", "B_LIMIT = 2", "C_LIMIT = 3")
    assert told(before, outline(pool)) == ["3 knobs were changed: A_LIMIT, B_LIMIT and C_LIMIT."]


def test_a_factor_is_a_change_and_a_priority_is_none(pool):
    before = outline(pool)
    assert not told(before, outline(pool.replace("userprio.ads", r"^Priority = ", "Priority = 1")))
    text = (pool.folder / "userprio.ads").read_text()
    ad = next(each for each in text.split("\n\n") if "@" in re.search(r"(?m)^Name = .*", each)[0])
    changed = re.sub(r"PriorityFactor = .*", "PriorityFactor = 77.0", ad)
    (pool.folder / "userprio.ads").write_text(text.replace(ad, changed))
    [line] = told(before, outline(pool))
    assert re.fullmatch(r"The priority factor of \S+ went from \d+ to 77.", line)


def test_a_new_account_is_news_only_if_its_terms_were_set(pool):
    before = outline(pool.add("config", "DEFAULT_PRIO_FACTOR = 1000.0"))
    terms = {"ann": {"priority factor": "1000"}, "bo": {"priority factor": "77", "ceiling": "8"}}
    assert told(before, replace(before, accounts=before.accounts | terms)) == [
        "The ceiling of bo was set to 8.",
        "The priority factor of bo was set to 77.",
    ]


def test_machines_that_change_alike_share_a_line(pool):
    before = outline(pool)
    [line] = told(before, outline(pool.replace("slots.ads", r"^Start = .*", "Start = Healthy")))
    assert re.fullmatch(r"On node.* and \d+ more, START went from .* to Healthy.", line)


def test_a_startd_that_is_shutting_down_has_not_changed_its_policy(pool):
    before = outline(pool)
    assert not told(before, outline(pool.replace("slots.ads", r"^Start = .*\n", "")), before)


def test_a_drain_is_no_change_of_policy(days):
    hours = [days / f"defrag-1/hour-0{hour}" for hour in (4, 8)]
    assert "Draining = true" in (hours[0] / "slots.ads").read_text()
    assert [line for line in told(*map(outline_in, hours)) if "node" in line] == []


def machines(numbers, time=0, is_a_pilot=True):
    machine = MachineOutline(8, is_a_pilot, Daemon(1, "25.0.0"), {})
    named = {f"node{number:03}": machine for number in numbers}
    return Outline(taken=time, knobs={}, accounts={}, machines=named, daemons={})


def test_pilots_are_news_only_when_their_number_jumps():
    usual = [machines(range(3 * n, 100 + 3 * n), 60 * n) for n in range(20)]
    assert not told(*usual)
    [line] = told(*usual, machines(range(100, 157), 1200))
    assert line.startswith("43 machines (") and line.endswith("from 800 to 456 cores.")


def test_machines_that_keep_coming_and_going_are_taken_for_pilots():
    usual = [machines(range(n, 100 + n), 60 * n, is_a_pilot=False) for n in range(20)]
    assert len(told(*usual)) == 6 and told(*usual[:2])[0].startswith("node100 joined the pool")


def test_a_daemon_restarts_goes_silent_comes_back_and_is_upgraded():
    def schedd(*daemon):
        return replace(machines([]), daemons={"schedd ap1": Daemon(*daemon)} if daemon else {})

    surveys = [(1, "24.0.1"), (9, "24.0.1"), (), (), (9, "24.0.1"), (20, "25.0.2")]
    assert told(*(schedd(*each) for each in surveys)) == [
        "The schedd on ap1 restarted.",
        "The schedd on ap1 stopped answering.",
        "The schedd on ap1 answers again.",
        "The schedd on ap1 went from HTCondor 24.0.1 to 25.0.2.",
    ]


def test_a_cycle_lists_its_changes(incident):
    cycles = json_of("report", incident / "pool.negotop")
    [quota] = (each for cycle in cycles for each in cycle["changes"] if "astro" in each["subject"])
    assert quota == {
        "kind": "knob",
        "subject": "GROUP_QUOTA_DYNAMIC_group_astro",
        "before": "0.6",
        "after": "0.3",
        "text": "On the negotiator, GROUP_QUOTA_DYNAMIC_group_astro went from 0.6 to 0.3.",
    }
