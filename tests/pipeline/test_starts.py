"""Job starts, from an event log, beside the matches that led to them."""

import re
from datetime import datetime, timedelta

import pytest

from tests.inputs.reading import saved
from tests.inputs.servers import python_server
from tests.log.writing import ADDRESS, cycle, matched, request, turn
from tests.recorded import cycle_texts, failure, json_of

OTHER = "<192.0.2.7:9618>"


def starts_in(folder, log, events):
    log, events = saved(folder, log=log, events=events)
    return [each["starts"] for each in json_of("report", log, "--events", events)]


def brief(starts):
    return [[(s["job"], s["submitter"], s["via"]) for s in each] for each in starts]


def without_evidence(starts):
    return [[start | {"evidence": ""} for start in each] for each in starts]


def log_of(matches, count=9, day="03/17/26"):
    """A cycle each minute from 10:00. `matches` gives a minute's as (job, who, slot, schedd)."""
    text = ""
    for minute in range(count):
        messages = []
        for job, who, slot, schedd in matches.get(minute, []):
            messages += [
                line.replace(ADDRESS, schedd)
                for line in (turn(who), request(job), *matched(job, who, slot))
            ]
        text += cycle(*messages, at=f"{day} 10:{minute:02}:00")
    return text


def event(kind, job, at, words):
    cluster, proc = map(int, job.split("."))
    return f"{kind:03} ({cluster:03}.{proc:03}.000) 2026-03-17 {at} {words}\n...\n"


def submitted(job, at="09:59:00", schedd=ADDRESS):
    return event(0, job, at, f"Job submitted from host: {schedd}")


def started(job, at, slot="slot1_1@n1"):
    return event(1, job, at, f"Job executing on host: <192.0.2.2:9618>\n\tSlotName: {slot}")


def ended(job, at):
    return event(5, job, at, "Job terminated.")


ANN = ("1.0", "ann@x", "slot1@n1", ADDRESS)


@pytest.fixture
def real(logs):
    return [(logs / "claim_reuse" / name).read_text() for name in ("NegotiatorLog", "EventLog")]


def test_starts_past_the_end_of_the_log_are_not_explained(tmp_path, real):
    log, events = saved(tmp_path, log="".join(cycle_texts(real[0])[:2]), events=real[1])
    *_, last = json_of("report", log, "--events", events)
    assert [start["via"] for start in last["starts"]] == ["match"] * 3
    assert "starts there are left out" in last["remarks"][0]


def test_a_start_just_after_the_log_ends_has_no_known_cause(tmp_path):
    events = (
        submitted("1.0")
        + started("1.0", "10:00:02")
        + ended("1.0", "10:00:30")
        + started("1.1", "10:00:31")
    )
    assert brief(starts_in(tmp_path, log_of({0: [ANN]}, count=1), events)) == [
        [("1.0", "ann@x", "match"), ("1.1", "ann@x", None)]
    ]


def test_starts_are_unknown_where_the_event_log_does_not_reach(tmp_path):
    log = log_of(
        {minute: [(f"{minute + 1}.0", "ann@x", "slot1@n1", ADDRESS)] for minute in range(4)},
        count=4,
    )
    starts = starts_in(tmp_path, log, submitted("2.0", "10:01:00") + started("2.0", "10:01:02"))
    assert [each and len(each) for each in starts] == [None, 1, None, None]


@pytest.mark.parametrize("logs_transfers", [True, False])
def test_a_slow_input_transfer_is_still_a_match(tmp_path, logs_transfers):
    transfer = event(40, "2.0", "10:02:01", "Started transferring input files")
    events = (
        submitted("1.0") + submitted("2.0") + started("1.0", "10:00:02") + ended("1.0", "10:01:30")
    )
    events += transfer * logs_transfers + started("2.0", "10:07:10")
    starts = starts_in(
        tmp_path, log_of({0: [ANN], 2: [("2.0", "ann@x", "slot1@n1", ADDRESS)]}), events
    )
    assert [(s["via"], s["match_wait"], s["start_wait"]) for s in starts[7]] == [
        ("match", 180, 490)
    ]


def test_leftovers_and_a_slot_that_stood_empty(tmp_path):
    events = (
        submitted("1.0") + started("1.0", "10:00:02") + started("1.1", "10:00:03", "slot1_2@n1")
    )
    events += ended("1.0", "10:00:40") + started("1.2", "10:07:30")
    starts = starts_in(tmp_path, log_of({0: [ANN]}), events)
    assert [start["via"] for each in starts for start in each] == ["match", "leftovers", None]


def test_another_schedds_job_of_the_same_id(tmp_path):
    log = log_of(
        {0: [ANN, ("1.0", "bo@x", "slot1@n2", OTHER)], 1: [("1.1", "bo@x", "slot1@n1", OTHER)]}
    )
    events = (
        submitted("1.0")
        + started("1.0", "10:00:02")
        + ended("1.0", "10:01:10")
        + started("1.1", "10:01:11")
    )
    assert brief(starts_in(tmp_path, log, events))[:2] == [
        [("1.0", "ann@x", "match")],
        [("1.1", "ann@x", "reused claim")],
    ]


def test_two_schedds_in_one_event_log(tmp_path):
    log = log_of({0: [ANN, ("1.0", "bo@x", "slot1@n2", OTHER)]})
    events = submitted("1.0", "09:50:00") + submitted("1.0", "09:59:00", OTHER)
    events += started("1.0", "10:00:02", "slot1_1@n2") + started("1.0", "10:00:03")
    first, *_ = starts_in(tmp_path, log, events)
    assert [(s["submitter"], s["match_wait"]) for s in first] == [("bo@x", 60), ("ann@x", 600)]


@pytest.mark.parametrize(("hours", "zone"), [(6, "CST6"), (6, "UTC"), (0, "JST-9"), (-5.5, "UTC")])
def test_an_event_log_in_utc_wherever_it_is_read(tmp_path, monkeypatch, real, hours, zone):
    def in_utc(found):
        local = datetime.strptime(f"2026/{found[0]}", "%Y/%m/%d %H:%M:%S")
        return f"{local + timedelta(hours=hours):%FT%T}Z"

    log, events = real
    right = without_evidence(starts_in(tmp_path, log, events))
    monkeypatch.setenv("TZ", zone)
    shifted = re.sub(r"\d\d/\d\d \d\d:\d\d:\d\d", in_utc, events)
    assert without_evidence(starts_in(tmp_path, log, shifted)) == right


@pytest.mark.parametrize("form", [str, lambda text: re.sub(r"\n +|\n(?=\})", "", text), str.rstrip])
def test_an_event_log_in_json(logs, tmp_path, form):
    log, events = (
        (logs / "json_events" / name).read_text() for name in ("NegotiatorLog", "EventLog")
    )
    starts = starts_in(tmp_path, log, form(events))
    assert [start["via"] for each in starts for start in each] == ["match"] * 3 + [
        "reused claim"
    ] * 2


def test_an_event_log_at_a_url_and_its_password(logs):
    folder = logs / "claim_reuse"
    with python_server(folder) as base:
        url = base.replace("//", "//me:s3cret@")
        fetched = json_of("report", "NegotiatorLog", "--events", f"{url}/EventLog", cwd=folder)
        line = failure("report", "NegotiatorLog", "--events", f"{url}/missing", cwd=folder)
    assert fetched == json_of("report", "NegotiatorLog", "--events", "EventLog", cwd=folder)
    assert line == f"negotop: {base}/missing: HTTP 404 Not Found"


def slow_jobs(count, seconds, stamp=lambda moment: f"{moment:%F %T}"):
    """A log with a match each minute, and the events of jobs whose input takes that long."""
    matches = {n: [(f"{n + 1}.0", "ann@x", f"slot1@n{n}", ADDRESS)] for n in range(count)}
    events = []
    for n in range(count):
        job, matched_at = f"{n + 1}.0", datetime(2026, 3, 17, 10, n)
        for delay, text in [
            (-20, submitted(job, "@")),
            (1, event(40, job, "@", "Started transferring input files")),
            (seconds, started(job, "@", f"slot1_1@n{n}")),
        ]:
            moment = matched_at + timedelta(seconds=delay)
            events.append((moment, text.replace("2026-03-17 @", stamp(moment))))
    return log_of(matches, count), "".join(text for _, text in sorted(events))


def ways(starts):
    return [start["via"] for each in starts for start in each or ()]


@pytest.mark.parametrize("seconds", [400, 900, 9000])
@pytest.mark.parametrize("in_utc", [False, True])
def test_slow_transfers_that_outlast_the_log(tmp_path, seconds, in_utc):
    def stamp(moment):
        return f"{moment + timedelta(hours=6):%FT%T}Z" if in_utc else f"{moment:%F %T}"

    assert ways(starts_in(tmp_path, *slow_jobs(9, seconds, stamp))) == ["match"] * 9


def test_a_zone_that_had_to_be_guessed_is_said(tmp_path):
    events = started("9.0", "16:00:02Z").replace("17 16", "17T16")
    log, events = saved(tmp_path, log=log_of({0: [ANN]}), events=events)
    assert "set TZ" in json_of("report", log, "--events", events)[0]["remarks"][0]


@pytest.mark.parametrize(
    ("first", "change", "before", "after"),
    [("2026-11-01 06:50", 10, -5, -6), ("2026-03-08 07:50", 10, -6, -5)],
    ids=["autumn", "spring"],
)
def test_an_event_log_in_utc_while_the_clocks_change(tmp_path, first, change, before, after):
    log = events = ""
    for n in range(20):
        job, utc = f"{n + 1}.0", datetime.fromisoformat(first) + timedelta(minutes=n)
        local = utc + timedelta(hours=before if n < change else after)
        log += cycle(turn(), request(job), *matched(job), at=f"{local:%m/%d/%y %T}")
        events += started(job, "@").replace("2026-03-17 @", f"{utc:%FT%R}:02Z")
    expected = [[(f"{n + 1}.0", "ann@x", "match")] for n in range(20)]
    assert brief(starts_in(tmp_path, log, events)) == expected


@pytest.mark.parametrize("seconds", [1, 3, 30])
def test_a_schedd_whose_clock_is_behind(tmp_path, real, seconds):
    def behind(found):
        return f"{datetime.strptime(found[0], '%H:%M:%S') - timedelta(seconds=seconds):%T}"

    log, events = real
    starts = starts_in(tmp_path, log, re.sub(r"(?<=/\d\d )\d\d:\d\d:\d\d", behind, events))
    assert ways(starts) == ["match"] * 3 + ["reused claim"] * 2


def test_a_job_that_is_matched_again_shows_no_slow_clock(tmp_path):
    log = log_of({0: [ANN], 1: [ANN]})
    events = submitted("1.0") + started("1.0", "10:00:20")
    events += event(4, "1.0", "10:00:30", "Job was evicted.") + started("1.0", "10:01:02")
    assert [len(each) for each in starts_in(tmp_path, log, events)[:2]] == [1, 1]


@pytest.mark.parametrize("resumed", [0, 5])
@pytest.mark.parametrize("together", [True, False], ids=["continued", "merged"])
def test_late_starts_count_once_in_recordings(tmp_path, resumed, together):
    log, events = slow_jobs(12, 150)
    cycles = cycle_texts(log)
    early, late, events = saved(
        tmp_path, early="".join(cycles[:5]), late="".join(cycles[resumed:]), events=events
    )
    recordings = [tmp_path / "a.negotop", tmp_path / ("a.negotop" if together else "b.negotop")]
    for part, recording in zip((early, late), recordings, strict=True):
        json_of("report", part, "--events", events, "--record", recording)
    starts = [each["starts"] for each in json_of("report", *set(recordings))]
    assert ways(starts) == ["match"] * 12


def test_starts_after_a_run_stopped_reach_its_last_cycle(tmp_path):
    log, events = slow_jobs(9, 30)
    so_far = events[: events.index("001 (005")]
    recording = tmp_path / "night.negotop"
    for texts in [("".join(cycle_texts(log)[:5]), so_far), (log, events)]:
        path, event_log = saved(tmp_path, log=texts[0], events=texts[1])
        direct = json_of("report", path, "--events", event_log, "--record", recording)
    assert json_of("report", recording) == direct
