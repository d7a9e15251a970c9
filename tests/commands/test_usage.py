"""negotop usage, held against the true runs of real days."""

import csv
import io
import re
import shutil
from collections import Counter
from statistics import median

import pytest
from hypothesis import given

from negotop.model.usage import Stint
from negotop.past.dues import Demand, shared_out
from negotop.past.ledger import Ledger, Stints
from negotop.whatif.comparison import distance
from tests.damage import RANDOM
from tests.recorded import DATA, failure, json_of, negotop
from tests.sim.running import HOUR, config, jobs, machines, real_core_hours, truth

PERIOD = ("--since", "2026-12-01 10:15", "--until", "2026-12-01 15:15")


def usage(day, *more):
    return json_of("usage", "--history", "history", "--pool", "hour-08", *PERIOD, *more, cwd=day)


def by_name(rows):
    return {row["name"].partition("@")[0]: row for row in rows}


@pytest.mark.parametrize(
    ("day", "more", "most"),
    [
        ("defrag-1", [], 0.01),
        ("scarce-1", [], 0.01),
        ("preempt-1", ["--events", "EventLog"], 0.01),
        ("preempt-1", [], 0.03),
    ],
)
def test_core_hours_are_the_real_ones(days, day, more, most):
    used = {row["name"]: row["used"] for row in usage(days / day, *more) if not row["is_group"]}
    assert distance(used, real_core_hours(days / day, 2, 7)) < most


def test_starts_waits_and_evictions_are_the_real_ones(days):
    real = truth(days / "preempt-1")
    since, until = (real["began"] + hour * HOUR for hour in (2, 7))
    rows = {row["name"]: row for row in usage(days / "preempt-1", "--events", "EventLog")}
    for name, row in rows.items():
        own = [job for job in real["jobs"].values() if job["submitter"] == name]
        starts = [start for job in own for start, _ in job["runs"] if since <= start < until]
        lost = [run for job in own for run in job["runs"][:-1] if since <= run[1] < until]
        assert row["starts"] == pytest.approx(len(starts), abs=3)
        assert len(lost) <= row["evicted"] <= len(lost) + 15  # some never ran again
        assert row["lost"] >= 0.99 * sum(end - start for start, end in lost) / HOUR
    daves = [job for job in real["jobs"].values() if job["submitter"].startswith("dave")]
    waits = [job["runs"][0][0] - job["queued"] for job in daves if since < job["queued"] < until]
    assert rows["dave@example.org"]["wait_median"] == pytest.approx(median(waits), abs=60)


def test_a_group_is_due_its_quota_of_what_it_wants(days):
    rows = by_name(usage(days / "defrag-1"))
    astro, chem = rows["group_astro"], rows["group_chem"]
    assert astro["due"] == pytest.approx(0.5 * 80 * 5, rel=0.02)  # it always had a backlog
    assert chem["due"] < 0.2 * 80 * 5 and chem["due"] <= chem["wanted"]
    for key in ("used", "due", "wanted", "starts"):
        members = (rows[f"group_astro.{user}"][key] for user in ("alice", "bob"))
        assert astro[key] == pytest.approx(sum(members), abs=0.01)
    assert sum(astro["short"].values()) > 1 and astro["covered"] == 1


def test_the_hours_add_up_to_the_whole(days):
    whole, hours = by_name(usage(days / "defrag-1")), usage(days / "defrag-1", "--by", "hour")
    assert sorted({row["since"][11:16] for row in hours})[:3] == ["10:15", "11:00", "12:00"]
    for key in ("used", "wanted", "starts"):
        sums = Counter()
        for row in hours:
            sums.update({row["name"].partition("@")[0]: row[key]})
        assert sums == pytest.approx({name: row[key] for name, row in whole.items()}, abs=0.01)


def test_without_a_pool_what_was_due_is_unknown(days):
    rows = by_name(json_of("usage", "history", *PERIOD, cwd=days / "defrag-1"))
    assert rows["group_bio"]["used"] > 100
    assert {(row["due"], row["short"]) for row in rows.values()} == {(None, None)}


def test_a_period_beyond_the_input_is_said_to_be_so(days):
    words = ["usage", "--history", "history", "hour-08", "--since", "2026-12-01 00:15"]
    assert "covers only 50% of that time" in negotop(*words, cwd=days / "defrag-1").stdout
    words[-1] = "2026-12-09"
    assert "the input covers 2026-12-01" in failure(*words, cwd=days / "defrag-1")


def test_a_spreadsheet_gets_no_formula(days, tmp_path):
    text = (days / "scarce-1/history").read_text()
    for user, name in (("alice", "=1+1"), ("bob", "@SUM(A1)"), ("carol", "a;=1,\x1b[0m")):
        text = text.replace(f'"{user}@', f'"{name}@')
    (tmp_path / "history").write_text(text)
    said = negotop("usage", "--history", tmp_path / "history", "--csv").stdout
    rows = {row["name"].rpartition("@")[0]: row for row in csv.DictReader(io.StringIO(said))}
    assert rows.keys() == {"'=1+1", "'@SUM(A1)", "a;'=1,\\x1b[0m", "dave", "erin"}
    assert float(rows["dave"]["used"]) > 50 and rows["dave"]["due"] == ""


@pytest.fixture(scope="module")
def recorded(days, tmp_path_factory):
    """A replay has the pool at hand in every cycle, as a live recording does."""
    path = tmp_path_factory.mktemp("usage") / "day.negotop"
    words = ["sim", "hour-08", "--history", "history", *PERIOD, "--record", path]
    return path, json_of(*words, cwd=days / "defrag-1")


def test_a_recording_gives_the_use_and_the_cause(recorded):
    path, cycles = recorded
    rows = by_name(json_of("usage", path))
    for name in ("group_astro.alice", "group_bio.carol"):
        running = [by_name(cycle["submitters"]).get(name, {}).get("running", 0) for cycle in cycles]
        assert rows[name]["used"] == pytest.approx(5 * sum(running) / len(running), rel=0.02)
    astro = rows["group_astro"]
    assert astro["due"] == pytest.approx(200, rel=0.02) and astro["covered"] == 1
    assert next(iter(astro["short"])) in ("fits-if-drained", "busy")
    assert sum(row["starts"] for row in rows.values() if row["is_group"]) == sum(
        len(cycle["starts"]) for cycle in cycles[:-1]
    )
    assert negotop("usage", path).stdout.startswith("SIMULATED")


def test_a_history_beside_cycles_that_give_the_dues(days):
    day = days / "defrag-1"
    alone = by_name(usage(day))["group_astro"]
    both = by_name(json_of("usage", "NegotiatorLog", "history", *PERIOD, cwd=day))["group_astro"]
    assert both["due"] == pytest.approx(alone["due"], rel=0.05)
    assert both["lost"] is not None and "no-match" not in both["short"]


def test_a_simulation_is_marked_and_is_not_mixed_with_real_jobs(days, recorded):
    path, _ = recorded
    assert {row["simulated"] for row in json_of("usage", path)} == {True}
    assert "of a simulation" in failure("usage", path, days / "defrag-1/history", status=2)


def test_a_log_that_shows_nobodys_use_is_not_taken_for_an_idle_pool(logs):
    assert "do not show what anyone held" in failure("usage", logs / "claim_reuse/NegotiatorLog")


def without(day, folder, first, last):
    """The day's history, less the jobs that ended between those hours."""
    began = truth(day)["began"]
    records = re.findall(r"(?ms).*?^\*\*\*[^\n]*\n", (day / "history").read_text())
    ends = (int(re.search(r"CompletionDate = (\d+)", record)[1]) - began for record in records)
    kept = (each for each, end in zip(records, ends, strict=True) if not first <= end / HOUR < last)
    (folder / "history").write_text("".join(kept))
    return ["usage", day / "hour-08", "--history", folder / "history", *PERIOD]


def test_nothing_is_due_for_the_time_before_a_history_begins(days, tmp_path):
    astro = by_name(json_of(*without(days / "defrag-1", tmp_path, 0, 5)))["group_astro"]
    real = real_core_hours(days / "defrag-1", 5, 7)
    assert astro["covered"] == pytest.approx(0.4, abs=0.02)
    assert astro["due"] == pytest.approx(40 * 2, rel=0.05)
    assert astro["used"] == pytest.approx(sum(real[name] for name in real if "astro" in name), 0.05)


def test_a_missing_rotation_is_noticed(days, tmp_path):
    words = without(days / "defrag-1", tmp_path, 3, 5)
    assert json_of(*words)[0]["covered"] == pytest.approx(0.6, abs=0.03)
    assert "as when a rotation is missing" in " ".join(negotop(*words).stdout.split())


def test_a_quota_buys_fewer_cores_that_weigh_more(days, tmp_path):
    text = (days / "defrag-1/history").read_text()
    heavy = re.sub(r"(?<=MachineAttrSlotWeight0 = )\d+", lambda each: str(4 * int(each[0])), text)
    (tmp_path / "history").write_text(heavy)
    rows = json_of("usage", days / "defrag-1/hour-08", tmp_path / "history", *PERIOD)
    assert by_name(rows)["group_astro"]["due"] == pytest.approx(40 * 5 / 4, rel=0.2)


def test_a_job_that_still_waits_counts_with_its_wait_so_far():
    [counts] = Ledger([(0, 1000)], Stints.of([Stint("a", 1, 400, 5000, 6000)])).counts()
    assert (counts.starts[0], list(counts.waits[0])) == (0, [600])


def test_a_log_gives_its_groups_use(days):
    rows = by_name(json_of("usage", "NegotiatorLog", *PERIOD, cwd=days / "defrag-1"))
    real = real_core_hours(days / "defrag-1", 2, 7)
    for group in ("group_astro", "group_bio", "group_chem"):
        used = sum(hours for name, hours in real.items() if name.startswith(group))
        assert rows[group]["used"] == pytest.approx(used, rel=0.05)


def test_report_has_a_table_of_the_groups(days):
    said = negotop("report", "NegotiatorLog", *PERIOD, cwd=days / "defrag-1").stdout
    quota, held, due = map(float, re.search(r"(?m)^group_astro +(.*)", said)[1].split()[:3])
    real = real_core_hours(days / "defrag-1", 2, 7)
    assert quota == pytest.approx(40, abs=1) and due == pytest.approx(40, abs=1)
    assert held == pytest.approx(sum(real[name] for name in real if "astro" in name) / 5, 0.05)


def test_a_recording_of_the_first_format(tmp_path):
    rows = json_of("usage", shutil.copy(DATA / "format-1.negotop", tmp_path))
    assert any(row["used"] for row in rows)


def test_a_subgroup_counts_in_its_parent_and_a_ceiling_in_what_is_due(tmp_path):
    quotas = config(GROUP_NAMES="a, a.x", GROUP_QUOTA_a=8, **{'"GROUP_QUOTA_a.x"': 6})
    limit = "[[submitters]]\nname = 'a.x.ann'\nceiling = 2\n"
    pool = machines("partitionable = false") + jobs("a.x.ann", 8, "runtime = '9h'")
    (tmp_path / "pool.toml").write_text(quotas + limit + pool)
    negotop("sim", "pool.toml", "--cycles", 61, "--record", "hour.negotop", cwd=tmp_path)
    rows = by_name(json_of("usage", "hour.negotop", cwd=tmp_path))
    figures = {name: (round(row["used"]), round(row["due"])) for name, row in rows.items()}
    assert figures == {"a": (2, 8), "a.x": (2, 6), "a.x.ann": (2, 2)}
    assert list(rows["a"]["short"]) == ["ceiling"]


@given(RANDOM)
def test_shares_fill_the_room_by_priority(random):
    demands = {n: Demand(random.randrange(30), random.uniform(1, 9)) for n in range(5)}
    room = random.uniform(0, 100)
    dues = shared_out(room, demands)
    assert sum(dues.values()) == pytest.approx(
        min(room, sum(each.cores for each in demands.values()))
    )
    levels = [dues[n] * each.priority for n, each in demands.items() if dues[n] < each.cores - 1e-9]
    assert all(level == pytest.approx(levels[0]) for level in levels)
    assert all(
        dues[n] * each.priority <= min(levels, default=1e9) + 1e-6 for n, each in demands.items()
    )


@given(RANDOM)
def test_the_ledger_loses_no_second(random):
    times = [sorted(random.uniform(-500, 4000) for _ in range(3)) for _ in range(9)]
    stints = [Stint("a", random.randint(1, 8), *each) for each in [*times, (0, 1, 2)]]
    ledger = Ledger([(0, 1000), (1000, 3333)], Stints.of(stints))
    [levels] = ledger.levels()
    for cores, fields in ((levels.running, (3, 4)), (levels.waiting, (2, 3))):
        spans = ((each.cores, *(min(3333, max(0, each[n])) for n in fields)) for each in stints)
        laid = cores[0] @ ledger.seconds
        assert laid == pytest.approx(sum(cores * (end - start) for cores, start, end in spans))


def test_a_period_far_longer_than_the_history_changes_no_figure(days):
    words = ["usage", days / "defrag-1/hour-08", "--history", days / "defrag-1/history"]
    own, longer = json_of(*words), json_of(*words, "--since", "2024-01-01")
    for key in ("used", "due"):
        assert [row[key] for row in longer] == pytest.approx([row[key] for row in own], rel=0.005)


def test_one_group_or_submitter(days):
    words = ["usage", days / "defrag-1/hour-08", "--history", days / "defrag-1/history"]
    names = [row["name"].partition("@")[0] for row in json_of(*words, "group_bio", "erin")]
    assert names == ["group_bio", "group_bio.carol", "group_bio.dave", "group_chem.erin"]
    assert "did you mean group_bio?" in failure(*words, "group_boi")


def test_a_pools_gpus_are_counted_as_well_as_its_cores(days):
    pool = usage(days / "scarce-1")[0]["pool"]
    assert 0 < pool["gpu_hours"] <= pool["gpu_hours_offered"]
