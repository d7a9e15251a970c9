"""The table never contradicts itself: within a row, between rows, or from cycle to cycle."""

from contextlib import closing

import pytest

from negotop.diagnose.lately import lately, spells_after
from negotop.model.causes import Cause, Got
from negotop.model.concluded import Explained, Standing
from negotop.model.observed import Account, Cycle, Group
from negotop.pipeline.explaining import explain_stored
from negotop.store.files import open_recording
from tests.log.writing import cycle, matched, rejected, request, turn
from tests.recorded import explained, read, record, stored

_REASONS = {
    "n": "no match found",
    "c": "concurrency limit x reached",
    "b": "insufficient priority",
}


def a_log_of(story):
    """A cycle for each letter: a reason to reject the one job, or m for its match."""
    texts = []
    for minute, letter in enumerate(story):
        answer = matched() if letter == "m" else [rejected(reason=_REASONS[letter])]
        texts.append(cycle(turn(), request(), *answer, at=f"03/07/24 09:{minute:02}:00"))
    return "".join(texts)


def at_the_end_of(story):
    last = explained(read(a_log_of(story)))[-1]
    [ann] = last.submitters
    recent = lately(last, ann)
    return recent.cause, recent.since.minute, recent.cycles, recent.out_of, ann.why


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ("c" * 30, ("concurrency-limit", 0, 20, 20, "concurrency-limit")),
        ("cccccn", ("no-match", 5, 1, 1, "no-match")),  # a plain change shows at once
        ("ncbccbcn", ("concurrency-limit", 1, 4, 8, "no-match")),
        ("cccnccccnnnnn", ("no-match", 8, 5, 5, "no-match")),  # it has settled
        ("n" * 20 + "cb" * 9 + "cn", ("concurrency-limit", 20, 10, 20, "no-match")),
        ("cncnmcc", ("concurrency-limit", 5, 2, 2, "concurrency-limit")),
    ],
)
def test_the_cause_that_has_held_longest_lately(story, expected):
    assert at_the_end_of(story) == expected


@pytest.mark.parametrize(
    ("causes", "shown"),
    [
        ("busy queued busy starved", "starved"),
        ("busy starved busy busy starved", "busy"),
        ("busy schedd-error busy busy schedd-error", "schedd-error"),
    ],
)
def test_no_cause_hides_a_fault_or_a_new_warning(causes, shown):
    spells = {}
    for cause in causes.split():
        row = Standing(name="ann", group=None, outcome=Cause(cause))
        spells = spells_after(spells, [row], None)
    assert lately(Explained(cycle=Cycle(start=None), spells=spells), row).cause == shown


def test_a_share_that_the_accountant_has_kept_does_not_add_to_the_others():
    accounts = (
        Account(name="g.ann@x", priority=500, share=1, entitled=16, idle=1),
        Account(name="g.bo@x", priority=1500, share=0.25, entitled=6, idle=1),
    )
    groups = (Group(name="<none>", quota=12), Group(name="g", quota=4))
    [only] = explained([Cycle(start=None, groups=groups, accounts=accounts)])
    assert [row.entitled for row in only.submitters] == pytest.approx([3, 1])
    assert [row.share for row in only.submitters] == pytest.approx([0.75, 0.25])


def test_any_cycle_of_a_recording_knows_its_past(tmp_path):
    record(tmp_path / "night.negotop", a_log_of("ncbccbcn"))
    with closing(open_recording(tmp_path / "night.negotop")) as recording:
        last = explain_stored(recording, 7)
    assert lately(last, last.submitters[0]).others == ("no-match", "busy")


@pytest.fixture(scope="module")
def real_cycles(cases, field, incident):
    logs = [*cases.glob("*[12]/NegotiatorLog"), *field.glob("[ht]*/NegotiatorLog")]
    cycles = [each for log in logs for each in explained(read(log.read_text()))]
    return cycles + explained(stored(incident / "pool.negotop"))


def test_a_row_with_jobs_waiting_does_not_say_that_it_has_none(real_cycles):
    rows = [row for each in real_cycles for row in each.standings if row.waiting]
    assert any(row.is_group and row.why == "next-cycle" for row in rows)
    assert [row for row in rows if row.why in (Got.SERVED, Got.NONE_WAITING)] == []


def test_members_are_due_no_more_than_their_group(real_cycles):
    for each in real_cycles:
        for group in each.groups:
            dues = [row.entitled or 0 for row in each.submitters if row.group == group.name]
            assert group.entitled is None or sum(dues) <= group.entitled + 0.02


def test_a_quota_is_shared_by_priority_without_the_surplus(cases):
    [only] = explained(read((cases / "groups-1/NegotiatorLog").read_text()))
    quotas = {group.name: group.entitled for group in only.groups}
    members = {
        name: [row for row in only.submitters if row.group == name and row.entitled]
        for name in quotas
    }
    lifted = [group for group in only.cycle.groups if group.allocated > group.quota > 0]
    shared = [group.name for group in lifted if len(members[group.name]) > 1]
    assert shared
    for name in shared:
        assert sum(row.entitled for row in members[name]) == pytest.approx(quotas[name])
        first, *others = (row.entitled * row.priority for row in members[name])
        assert others == pytest.approx([first] * len(others))
