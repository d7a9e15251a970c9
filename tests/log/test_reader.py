import json
from datetime import datetime

import pytest

from negotop import limits
from negotop.errors import NegotopError
from negotop.log.header import Calendar
from negotop.log.reader import Reader
from tests.log.writing import (
    ADDRESS,
    FINISHED,
    STARTED,
    cycle,
    lines,
    matched,
    rejected,
    request,
    turn,
)
from tests.recorded import WRITTEN, assert_same_decisions, names_in, read


@pytest.mark.parametrize("name", names_in("cases"))
def test_a_full_debug_log_gives_every_decision(cases, name):
    [only] = read((cases / name / "NegotiatorLog").read_text())
    assert_same_decisions(only, json.loads((cases / name / "expected.json").read_text()))


def test_the_default_level_has_no_priorities(busy):
    turns = [turn for each in read(busy) for turn in each.turns]
    assert turns and {(turn.priority, turn.share, turn.limit) for turn in turns} == {
        (None, None, None)
    }


def test_a_rejection_stands_for_the_rest_of_its_request():
    [only] = read(cycle(turn(), request(of=40), *matched(), request(nth=2, of=40), rejected()))
    assert [rejection.waiting for rejection in only.rejections] == [39]


def test_identical_lines_are_different_matches():
    [only] = read(cycle(turn(), request(of=2), *matched(), request(nth=2, of=2), *matched()))
    assert len(only.matches) == 2


def test_a_match_is_counted_without_its_matched_line():
    [only] = read(cycle(turn(), request(), matched()[1]))
    assert [(match.job, match.submitter, match.slot) for match in only.matches] == [
        ("7.0", "ann@x", "slot1@n1")
    ]
    assert (only.total_matches, only.total_rejections) == (1, None)


@pytest.mark.parametrize(
    ("holder", "victim"),
    [
        ("none", None),
        ("bo@x", "bo@x"),
        ("bo@x (AccountingGroup=bio.bo@x)", "bio.bo@x"),
        ("3 dslots", "3 dslots"),
    ],
)
def test_who_was_preempted(holder, victim):
    [only] = read(cycle(turn(), request(), *matched(holder=holder)))
    assert (only.matches[0].preempted, only.matches[0].slot) == (victim, "slot1@n1")


def test_cycles_that_lack_an_end():
    text = lines(turn(), request(), rejected(), FINISHED)
    text += lines(STARTED, "Couldn't fetch ads: communication error", "Aborting negotiation cycle")
    text += lines(STARTED, turn(), "** condor_negotiator (CONDOR_NEGOTIATOR) STARTING UP")
    text += cycle() + lines(STARTED)
    assert [each.state for each in read(text)] == [
        "partial",
        "aborted",
        "partial",
        "finished",
        "partial",
    ]


def test_a_running_cycle_fills_in():
    reader = Reader(Calendar(WRITTEN))
    assert reader.feed(lines(STARTED, turn(), request(), *matched())) + reader.idle() == []
    assert (reader.running().state, len(reader.running().matches)) == ("running", 1)


def test_version_6_8():
    text = lines(
        STARTED,
        turn(),
        "  Calculating schedd limit with the following parameters",
        "    ScheddPrio       = 4.500000",
        "    scheddLimit      = 12",
        "    Request 00007.00000:",
        f"      Matched 7.0 ann@x {ADDRESS} preempting none <192.0.2.2:32771>",
        "      Successfully matched with vm1@n1",
        "    Request 00007.00001:",
        rejected("7.1", reason="insufficient priority"),
        "  Schedd ann@x got all it wants; removing it.",
        FINISHED,
        at="3/7 09:05:01",
    )
    [only] = read(text)
    assert only.start == datetime(2026, 3, 7, 9, 5, 1)
    assert (only.turns[0].priority, only.turns[0].limit) == (4.5, 12)
    assert (only.matches[0].slot, only.rejections[0].reason) == ("vm1@n1", "insufficient priority")


def test_groups_of_version_8():
    row = (
        "group quotas: group= bio  cquota= 0.25  static= 0  accept= 1  quota= 50  req= 80  usage= "
        "12"
    )
    [only] = read(cycle(row, "Group bio - BEGIN NEGOTIATION", turn("bio.ann@x")))
    [bio] = only.groups
    assert (bio.name, bio.quota, bio.requested, bio.allocated, bio.usage) == (
        "bio",
        50,
        80,
        None,
        12,
    )
    assert only.turns[0].group == "bio"


@pytest.mark.parametrize(
    ("message", "stop"),
    [
        ("  Negotiation with ann@x skipped because of time limits:", "deadline"),
        ("  Negotiation with ann@x skipped as pieLeft < minSlotWeight", "no-share"),
        ("  Negotiation with ann@x skipped because submitterCeiling remaining is 0", "ceiling"),
        ("  Negotiating with ann@x skipped because no idle jobs", "no-jobs"),
        ("Skipping submitter ann@x for this negotiation cycle (SkipMatchmaking=true)", "opted-out"),
    ],
)
def test_skips(message, stop):
    [only] = read(cycle(message))
    assert [(turn.submitter, turn.stop, turn.announced) for turn in only.turns] == [
        ("ann@x", stop, False)
    ]


def test_a_message_that_rotation_cut_in_two():
    at = "03/07/24 09:05:01"
    whole = cycle(turn(), request(), rejected())
    rotation = (
        f'{at} MaxLog = 1000 bytes, length = 1020\n{at} Saving log file to "/l/NegotiatorLog.old"\n'
    )
    cut = whole.replace(
        "no match found", f"{rotation}{at} Now in new log file /l/NegotiatorLog\nno match found"
    )
    assert read(cut) == read(whole)


def test_secrets_are_masked_in_all_that_is_kept():
    claim = f'{ADDRESS}#1700000000#5#[Encryption="YES";]SECRET'
    dump = 'Environment = "KEY=SECRET"\n'
    [only] = read(
        lines(STARTED, f"Creating a new session for capability {claim}") + dump + lines(FINISHED)
    )
    assert "SECRET" not in repr(only)
    assert f"{ADDRESS}#..." in only.text


def test_an_endless_line_is_refused():
    with pytest.raises(NegotopError, match="longer than 16 MB"):
        read("x" * (limits.LINE + 1))
