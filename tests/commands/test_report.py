import json
import re
import subprocess

import pytest

from tests.log.writing import cycle, rejected, request, turn
from tests.recorded import NEGOTOP, append, cycle_texts, json_of, negotop
from tests.sim.running import config, jobs, machines


def test_the_summary_leads_with_what_matters_most(logs):
    lines = negotop("report", logs / "oversubscribed/NegotiatorLog").stdout.splitlines()
    assert lines[0].startswith("▲ quota-rescaled")
    assert any(line.startswith("1 cycle at 2026-12-31 11:49:48: 42 matches") for line in lines)


def test_standard_input(logs, busy):
    assert json_of("report", "-", input=busy) == json_of(
        "report", logs / "busy_default/NegotiatorLog"
    )


@pytest.mark.parametrize(
    "saved",
    [lambda data: data.replace(b"\n", b"\r\n"), lambda data: b"\xef\xbb\xbf" + data, bytes.rstrip],
)
def test_a_log_as_people_save_it(logs, tmp_path, saved):
    clean = logs / "oversubscribed/NegotiatorLog"
    (tmp_path / "log.txt").write_bytes(saved(clean.read_bytes()))
    assert json_of("report", tmp_path / "log.txt") == json_of("report", clean)


def test_follow_prints_each_cycle_as_it_ends(busy, tmp_path):
    log, (first, *later) = tmp_path / "NegotiatorLog", cycle_texts(busy)[:4]
    log.write_text(first)
    with subprocess.Popen(
        [*NEGOTOP, "report", "--follow", "--json", log], stdout=subprocess.PIPE
    ) as process:
        try:
            seen = [json.loads(process.stdout.readline())]
            for text in later:
                append(log, text)
                seen.append(json.loads(process.stdout.readline()))
        finally:
            process.terminate()
    assert seen == json_of("report", log)


def test_starts_are_set_beside_matches(logs):
    cycles = json_of("report", "NegotiatorLog", "--events", "EventLog", cwd=logs / "claim_reuse")
    starts = [start for each in cycles for start in each["starts"]]
    assert [start["via"] for start in starts] == ["match"] * 3 + ["reused claim"] * 2
    assert starts[0]["match_wait"] <= starts[0]["start_wait"] < starts[-1]["start_wait"]


@pytest.mark.parametrize("words", [["report"], ["why", "josé"]])
def test_names_stay_text(words):
    name = "josé[red]\x1b]0;title\x07@x"
    shown = negotop(*words, "-", input=cycle(turn(name), request(), rejected(who=name))).stdout
    assert "josé[red]\\x1b]0;title\\x07" in shown and "\x1b" not in shown


def test_what_if_prints_before_and_after(cases):
    folder = cases / "whatif_concurrency-1"
    shown = negotop("sim", folder / "pool", "--set", "MATLAB_LIMIT=40").stdout
    real = len(json.loads((folder / "expected.json").read_text())["matches"])
    assert shown.startswith("SIMULATED") and f"whole pool  32 → {real}" in shown


def test_a_snapshot_runs_forward_on_stated_assumptions(cases):
    first, *later = json_of("sim", cases / "static-1/pool", "--cycles", "3", "--runtime", "45m")
    assert first["matches"] == json_of("sim", cases / "static-1/pool")[0]["matches"]
    assert all(
        "assumed to run for 45 min" in each["remarks"][0] and each["matches"] for each in later
    )


def test_cycles_that_a_long_simulation_passes_over_are_no_outage(tmp_path):
    scenario = tmp_path / "pool.toml"
    scenario.write_text(machines("cpus = 500") + jobs("ann", 1, "cpus = 500\nruntime = 999999"))
    said = " ".join(negotop("sim", scenario, "--cycles", 1500).stdout.split())
    assert "evenly spaced cycles" in said
    assert "long-interval" not in said
    assert "of 12,492 core-hours" in said  # 500 cores, from the first cycle to the last


@pytest.fixture
def crowd(tmp_path):
    """Forty users in two groups. The later a user, the more of her jobs wait."""
    knobs = config(GROUP_NAMES="a, b", GROUP_QUOTA_DYNAMIC_a=0.5, GROUP_QUOTA_DYNAMIC_b=0.5)
    users = "".join(jobs(f"{'ab'[n % 2]}.u{n:02}", 20 + n) for n in range(40))
    (tmp_path / "pool.toml").write_text(knobs + machines("partitionable = false", 20) + users)
    return tmp_path / "pool.toml"


def users_in(text):
    return re.findall(r"(?m)^ *[ab]\.(u\d\d)\S*   ", text)


def test_a_crowded_pool_is_cut_to_the_rows_that_matter(crowd):
    brief, full = (negotop("sim", crowd, *flags).stdout for flags in ([], ["--all"]))
    assert len(users_in(brief)) == 12 and "u39" in users_in(brief)
    assert "(28 more submitters, 28 with jobs waiting; --all shows every one.)" in brief
    assert len(users_in(full)) == 40 and "--all" not in full


def test_a_what_if_keeps_the_row_that_was_asked_about_under_its_group(crowd):
    changes = ["--set", "machines=+20", "--set", "ceiling:u37=4"]
    brief, full = (negotop("sim", crowd, *changes, *flags).stdout for flags in ([], ["--all"]))
    assert re.search(r"(?s)\nb  .*\n  b\.u37 ", brief) and len(users_in(brief)) == 12
    assert "(28 more rows, of which 28 would change; --all shows every one.)" in brief
    assert len(users_in(full)) == 40
