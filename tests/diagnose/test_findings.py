import json
from datetime import datetime, timedelta

import pytest

from negotop.diagnose.by_submitter import CycleView
from negotop.diagnose.findings.cycle_rules import stopped
from negotop.diagnose.findings.quota_chain import Quotas
from negotop.diagnose.jobs.turn_limits import TurnLimits
from negotop.model.concluded import Memory
from negotop.model.observed import Cycle, Group, Turn
from tests.engine.pools import play
from tests.log.writing import cycle, lines, matched, rejected, request, turn
from tests.recorded import explained, json_of, names_in, negotop, read
from tests.sim.running import jobs, machines


def findings(cycles, code):
    return [finding for each in cycles for finding in each.findings if finding.code == code]


def of_log(folder):
    return explained(read((folder / "NegotiatorLog").read_text()))


@pytest.mark.parametrize("name", names_in("logs"))
def test_a_real_situation_gives_its_findings_and_no_false_alarm(logs, name):
    """The counts are the daemon's; the expected findings are model-labelled."""
    expected = json.loads((logs / name / "expected.json").read_text())
    cycles = json_of("report", *expected["args"], cwd=logs / name)
    counts = {
        "cycles": len(cycles),
        **{key: sum(len(c[key]) for c in cycles) for key in ("matches", "rejections")},
    }
    assert counts == {key: expected[key] for key in counts}
    found = {
        (f["code"], subject)
        for c in cycles
        for f in c["findings"]
        for subject in (f["subject"], None)
    }
    assert set(map(tuple, expected.get("findings", []))) <= found
    assert not {code for code, _ in found} & set(expected.get("never", []))


@pytest.mark.parametrize("name", names_in("logs"))
def test_evidence_is_the_logs_own_lines(logs, name):
    for each in of_log(logs / name):
        text = " ".join(each.cycle.text.split())
        assert [
            line for finding in each.findings for line in finding.evidence if line not in text
        ] == []


def test_the_chain_from_configured_quota_to_cores(logs):
    [finding] = [
        f
        for f in findings(of_log(logs / "oversubscribed"), "group-at-quota")
        if f.subject == "group_astro"
    ]
    assert all(figure in finding.text for figure in ("0.33", "2.95", "0.112", "208 cores", "23.3"))


def test_the_arithmetic_from_priority_to_limit(cases):
    cycles = of_log(cases / "static-1")
    finding = findings(cycles, "over-share")[0]
    first = next(turn for turn in cycles[0].cycle.turns if turn.submitter == finding.subject)
    assert f"{first.priority:,.0f}" in finding.text and f"{first.share:.1%}" in finding.text


@pytest.mark.parametrize(
    ("name", "code"), [("concurrency-1", "concurrency-limit"), ("floors-1", "ceiling")]
)
def test_limits_are_named(cases, name, code):
    assert findings(of_log(cases / name), code)


def test_a_lasting_finding_knows_its_span(logs):
    last = findings(of_log(logs / "claim_refused"), "rematch-loop")[-1]
    assert last.cycles == 9 and last.lasted > 20


def test_got_all_it_wants_is_not_believed():
    [only] = explained(
        read(cycle(turn(), request(of=5), "  Submitter ann@x got all it wants; removing it."))
    )
    assert only.standings[0].outcome == "no-reason"
    assert '"got all it wants" is not true' in findings([only], "reasons-not-logged")[0].text


def test_preemption_requirements_false_means_busy():
    [only] = explained(
        read(cycle(turn(), request(), rejected(reason="PREEMPTION_REQUIREMENTS == False")))
    )
    assert [(finding.code, finding.level) for finding in only.findings] == [("pool-busy", "info")]


def test_cycles_an_hour_apart():
    cycles = explained(read("".join(cycle(at=f"04/08/20 {hour}:59:36") for hour in (11, 12, 13))))
    assert [finding.cycles for finding in findings(cycles, "long-interval")] == [1, 2]
    assert (
        stopped(cycles[-1].cycle, 30) is None
        and stopped(cycles[-1].cycle, 3600).code == "negotiator-down"
    )


def test_summer_time_is_no_outage():
    times = ("03/29/26 01:58:30", "03/29/26 01:59:30", "03/29/26 03:00:30")
    assert not findings(explained(read("".join(cycle(at=at) for at in times))), "long-interval")


def test_a_loop_takes_three_matches_that_came_to_nothing():
    text = "".join(
        cycle(turn(), request(), *matched(), at=f"03/07/24 09:0{n}:01") for n in range(4)
    )
    is_looping = [bool(findings([each], "rematch-loop")) for each in explained(read(text))]
    assert is_looping == [False, False, False, True]


@pytest.mark.parametrize(
    ("machine", "job", "code", "words"),
    [
        ("", "cpus = 9\nmemory = 1", "never-fits", "it asks for 9 cores, and that machine has 8"),
        ("", "cpus = 4", "fits-if-drained", "it asks for 4 cores, and that machine has 2"),
        (
            "attributes = { Start = 'TARGET.Owner != \"bo\"' }",
            "",
            "refused",
            'TARGET.Owner != "bo"',
        ),
    ],
)
def test_no_match_is_split_by_cause(machine, job, code, words):
    scenario = f"""
        [[machines]]
        cpus = 8
        {machine}
        [[workloads]]
        submitter = "ann"
        count = 2
        cpus = 3
        [[workloads]]
        submitter = "bo"
        at = 30
        {job}
    """
    [finding] = findings(play(scenario, 2), code)
    assert finding.subject == "bo@example.org" and words in finding.text


def test_a_healthy_pool_raises_nothing(field):
    assert [each.findings for each in of_log(field / "healthy_groups") if each.findings] == []


def test_evictions_add_up_over_a_report(field):
    lost = [
        each for each in findings(of_log(field / "evictions"), "evicted") if "alice" in each.subject
    ]
    assert sum(each.figures["jobs"] for each in lost) == 28
    assert (
        "alice lost 28 running jobs" in negotop("report", field / "evictions/NegotiatorLog").stdout
    )


def pool_of_sizes(*sizes):
    weigh = "group quotas: assigning group quotas from {} available weighted slots".format
    times = (f"03/07/24 {9 + n // 60:02}:{n % 60:02}:01" for n in range(len(sizes)))
    log = "".join(cycle(weigh(size), at=at) for size, at in zip(sizes, times, strict=True))
    return [bool(findings([each], "pool-shrank")) for each in explained(read(log))]


def test_a_pool_that_shrinks_is_news_for_half_an_hour():
    assert not any(pool_of_sizes(100, 90, 100, 85)) and not any(pool_of_sizes(16, 8, 12, 16, 8))
    assert pool_of_sizes(100, 90, 80, 70, 70, 70)[-2:] == [False, True]
    shrunk = pool_of_sizes(100, *[50] * 40)
    assert all(shrunk[3:30]) and not any(shrunk[35:])


@pytest.mark.parametrize(
    ("name", "left", "is_news"), [("glidein", 9, False), ("glidein", 5, True), ("node", 9, True)]
)
def test_a_few_pilots_that_leave_do_not_shrink_a_pool(name, left, is_news):
    def pool_of(count):
        scenario = machines(f"name = '{name}'\ncpus = 4", count) + jobs("ann")
        return [each.cycle for each in play(scenario, 8)]

    cycles = explained([*pool_of(12)[:4], *pool_of(left)[4:]])
    assert bool(findings(cycles, "pool-shrank")) == is_news


def test_a_busy_pool_is_not_taken_to_shrink(logs):
    assert findings(of_log(logs / "busy_default"), "pool-shrank") == []


def test_a_schedd_that_offers_nothing_for_longer_than_an_ad_can_be_stale():
    log = "".join(cycle(turn(), at=f"03/07/24 09:0{minute}:01") for minute in range(8))
    outcomes = [each.standings[0].outcome for each in explained(read(log))]
    assert outcomes == ["unknown"] * 6 + ["schedd-limit"] * 2


@pytest.mark.parametrize(
    ("submitter", "said"),
    [
        ("group_bioo.ann", "Did you mean group_bio?"),
        ("group_zoology.ann", "count in <none>."),
        ("ann.lee", None),
        ("group_bio.ann.lee", None),
    ],
)
def test_a_group_that_is_not_listed(submitter, said):
    rows = [f"{name} 5 5 Y N N 0 1 1 1" for name in ("<none>", "group_bio")]
    found = findings(explained(read(cycle(*rows, turn(f"{submitter}@x")))), "unknown-group")
    assert [each.text.endswith(said) for each in found] == ([True] if said else [])


def test_reused_claims_are_news_only_to_those_who_wait(field, logs):
    def codes(folder):
        cycles = json_of("report", "NegotiatorLog", "--events", "EventLog", cwd=folder)
        return {finding["code"] for each in cycles for finding in each["findings"]}

    assert "claims-held" in codes(field / "claims_never_return")
    assert "claims-held" not in codes(logs / "claim_reuse")


def test_an_exit_is_news_only_in_a_log_that_has_just_ended(tmp_path):
    def codes(moment):
        at = f"{moment:%m/%d/%y %H:%M:%S}"
        log = cycle(at=at) + lines(
            "**** condor_negotiator (condor_NEGOTIATOR) pid 1 EXITING", at=at
        )
        (tmp_path / "log").write_text(log)
        done = negotop("report", "-", input=log)
        assert ("exited" in done.stderr) == ("exited" in negotop("report", tmp_path / "log").stdout)
        return done.stderr

    assert "The negotiator exited" in codes(datetime.now() - timedelta(minutes=2))
    assert "exited" not in codes(datetime.now() - timedelta(days=2))


def test_a_schedd_is_named_and_not_numbered(logs):
    [finding] = findings(of_log(logs / "schedd_error"), "schedd-error")[:1]
    assert "on cm.example.org" in finding.text and "127.0.0.1" not in finding.text


@pytest.mark.parametrize(
    ("allocated", "said"),
    [
        (900, "125 cores; surplus raises that to 900; it uses 129"),
        (125, "125 cores; of what the other groups then leave, it may take up to 900 in all;"),
    ],
)
def test_a_late_rounds_cap_is_not_called_the_groups_quota(allocated, said):
    group = Group(name="g", quota=125, allocated=allocated, cap=900, final_usage=129)
    view = CycleView(Cycle(start=None, groups=(group,)), Memory())
    assert said in Quotas(view).chain(group)


@pytest.mark.parametrize(("stays_again", "is_at_its_quota"), [(False, False), (True, True)])
def test_a_quota_that_a_later_round_lifts_has_stopped_nobody(stays_again, is_at_its_quota):
    """The second round is without ann, who wanted no more after the first."""
    turns = (
        Turn(submitter="g.ann", group="g", spin=1, stayed=False),
        Turn(submitter="g.bo", group="g", spin=1, stayed=True),
        Turn(submitter="g.bo", group="g", spin=1, stayed=stays_again),
    )
    group = Group(name="g", quota=125, allocated=125, cap=900, final_usage=300, requested=2000)
    view = CycleView(Cycle(start=None, groups=(group,), turns=turns), Memory())
    assert TurnLimits(view).is_at_its_quota(group) is is_at_its_quota
