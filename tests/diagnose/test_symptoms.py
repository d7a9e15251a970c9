"""Machines that fail their jobs, jobs that fail anywhere, stalls, and whose trouble each is."""

import re
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import given
from msgspec import structs

from negotop.diagnose.examination import examine
from negotop.diagnose.summary import Summariser
from negotop.diagnose.symptoms.black_holes import black_holes
from negotop.engine.cycle import negotiate
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.match.analysis import Analyst
from negotop.model.changes import Change, ChangeKind
from negotop.model.codes import Basis, Code, Level, Reality
from negotop.model.concluded import Finding, Span
from negotop.model.runs import JobKind, PastJob, Stage
from negotop.output.plugin import plugin_line
from negotop.output.story import changes_before
from negotop.past.attempts import attempts_by_machine
from negotop.store.files import open_recording
from negotop.words.health import checkup_of
from tests.damage import RANDOM
from tests.engine.pools import play
from tests.log.writing import FINISHED, STARTED, lines, matched, request, turn
from tests.recorded import explained, json_of, negotop, read
from tests.sim.running import jobs, machines

ANNS = JobKind(schedd="ap", submitter="ann", ad={}, cores=1, weight=1)
PROCS = count()


def runs(machine, codes, cluster=1, since=1000):
    for number, code in enumerate(codes):
        start = since + 60 * number
        end = start + (2 if code else 50)
        times = (1, 1, end, Stage.FINISHED, start)
        yield PastJob(ANNS, cluster, next(PROCS), *times, f"slot1@{machine}", code)


def blamed(*of_machines):
    attempts = attempts_by_machine([job for some in of_machines for job in some], {})
    return {each.subject: each.figures["jobs"] for each in black_holes(attempts)}


def sound(count=3, **terms):
    return [runs(f"good{n}", [0] * 20, **terms) for n in range(count)]


def test_a_machine_is_blamed_for_what_succeeds_elsewhere():
    assert blamed(runs("bad", [0, 0, *[127] * 12]), *sound()) == {"bad": 12}


def test_each_of_two_black_holes_is_blamed():
    assert blamed(runs("a", [1] * 20), runs("b", [1] * 20), *sound(6)) == {"a": 20, "b": 20}


def test_a_job_that_fails_everywhere_blames_none():
    assert not blamed(*(runs(f"node{n}", [1] * 20) for n in range(4)))


def test_nor_does_a_bad_cluster_that_one_machine_happened_to_get():
    assert not blamed(runs("unlucky", [1] * 20, cluster=2), *sound())


def test_nor_do_jobs_that_fail_more_often_than_not_elsewhere():
    others = (runs(f"node{n}", [1, 1, 0] * 7) for n in range(3))
    assert not blamed(runs("unlucky", [1] * 60), *others)


def test_a_good_run_ends_it():
    assert not blamed(runs("mended", [*[127] * 12, 0]), *sound())


@pytest.mark.parametrize(("seconds", "is_blamed"), [(600, False), (2, True)])
def test_so_does_one_that_lasted_until_it_was_removed(seconds, is_blamed):
    removed = PastJob(ANNS, 1, 9999, 1, 1, 2000 + seconds, Stage.REMOVED, 2000, "slot1@bad")
    assert bool(blamed(runs("bad", [127] * 12), [removed], *sound())) is is_blamed


@given(RANDOM)
def test_failures_by_chance_blame_none(random):
    rate = random.uniform(0.05, 0.9)
    codes = ([int(random.random() < rate) for _ in range(40)] for _ in range(30))
    assert not blamed(*(runs(f"node{n}", each) for n, each in enumerate(codes)))


def stalls(durations, interval=60):
    text, second = "", 0
    for duration in durations:
        for line, moment in ((STARTED, second), (FINISHED, second + duration)):
            at = f"03/07/24 {moment // 3600:02}:{moment // 60 % 60:02}:{moment % 60:02}"
            text += lines(line, at=at)
        second += duration + interval
    findings = (each for cycle in explained(read(text)) for each in cycle.findings)
    return [each.figures["seconds"] for each in findings if each.code == "stalled"]


def test_a_stall_is_far_longer_than_the_slowest_usual_cycle():
    assert stalls([1, 2, 1, 1, 45, 1]) == [45]
    assert stalls([1, 2, 1, 1, 15]) == stalls([3, 9, 4, 25, 2, 70, 3, 150]) == []
    assert stalls([3, 9, 4, 25, 2, 70, 3, 400]) == [400]


def test_a_healthy_day_raises_nothing(days):
    cycles = json_of("report", days / "defrag-1/NegotiatorLog")
    assert {each["level"] for cycle in cycles for each in cycle["findings"]} == {"info"}


def over_requesting(days, megabytes):
    """Carol's jobs ask for 7,000 MB, and really did strand cores. Their use was not measured."""
    pool = load_snapshot(days / "scarce-1/hour-04")
    used = {"memoryusage": str(megabytes)} if megabytes else {}
    slots = [
        {**slot, **used} if "carol" in slot.get("remoteuser", "") else slot for slot in pool.slots
    ]
    pool = replace(pool, slots=tuple(slots), reality=Reality.OBSERVED)
    [cycle] = explained([examine(negotiate(pool).cycle, Analyst(pool))])
    return [each for each in cycle.findings if each.code == "over-requesting"]


def test_memory_that_is_asked_for_and_not_used_strands_cores(days):
    [finding] = over_requesting(days, 700)
    assert (finding.subject, finding.scope) == ("carol@example.org", "user")
    assert 8 <= finding.figures["cores"] <= 17
    assert not over_requesting(days, 5000) and not over_requesting(days, None)


def test_the_night_in_order(incident):
    said = negotop("report", incident / "pool.negotop").stdout
    story = " ".join(said.partition("\n\n")[0].split())
    steps = [
        "black-hole (node1.",
        "0.6 to 0.3",
        "claims-failing (node2.",
        "left the pool",
        "stalled (ap2",
    ]
    places = [story.index(step) for step in steps]
    assert places == sorted(places)
    assert story.endswith(": pool-shrank.") and "Still wrong at" in story
    claims = " ".join(said.partition("✖ claims-failing (inferred")[2].partition("\n\n")[0].split())
    assert re.search(r"Just before, at \S+: On node2.example.org, START went", claims)
    assert "GROUP_QUOTA" not in claims


def laid_beside(incident, code, instead=None):
    """What would stand beside such a finding, had it begun at each of the night's changes."""
    summariser = Summariser()
    with closing(open_recording(incident / "pool.negotop")) as recording:
        for cycle in explained(map(recording.cycle, range(len(recording)))):
            summariser.add(cycle)
    summary = summariser.summary()
    if instead:
        summary = structs.replace(summary, changes=[(summary.last, [instead])])
    finding = Finding(code=code, text="", basis=Basis.INFERRED, level=Level.WARNING)
    spans = (Span(finding=finding, first=at, last=at, cycles=1) for at, _ in summary.changes)
    return " ".join(line for span in spans for line in changes_before(span, summary))


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        (Code.NEVER_FITS, {"left the pool"}),
        (Code.REFUSED, {"left the pool", "START went"}),
        (Code.UNKNOWN_GROUP, set()),
        (Code.GROUP_STARVED, {"left the pool", "START went", "GROUP_QUOTA"}),
    ],
)
def test_a_finding_is_laid_only_beside_changes_that_could_cause_it(incident, code, shown):
    said = laid_beside(incident, code)
    changes = ("left the pool", "START went", "GROUP_QUOTA")
    assert {each for each in changes if each in said} == shown


@pytest.mark.parametrize("code", [Code.NEVER_FITS, Code.REFUSED])
@pytest.mark.parametrize("knob", ["JOB_TRANSFORM_NAMES", "FLOCK_TO"])
def test_a_schedds_rules_can_leave_a_job_with_no_machine(incident, code, knob):
    change = Change(kind=ChangeKind.KNOB, subjects=(knob,), what="the schedd ap1", after="x")
    assert f"On the schedd ap1, {knob} was set" in laid_beside(incident, code, change)


def test_a_users_trouble_is_not_the_pools(incident):
    cycles = json_of("report", incident / "pool.negotop")
    scopes = {each["code"]: each["scope"] for cycle in cycles for each in cycle["findings"]}
    assert {scopes[code] for code in ("black-hole", "claims-failing", "stalled")} == {"pool"}
    assert {scopes[code] for code in ("hold-loop", "failing-jobs", "held-jobs")} == {"user"}


@pytest.mark.parametrize(("typos", "verdict"), [(1, "OK"), (2, "OK"), (4, "WARNING")])
def test_jobs_that_fit_nowhere_are_the_pools_trouble_only_if_most_users_have_them(typos, verdict):
    queues = (jobs(f"user{n}", 9, "cpus = 99" * (n < typos)) for n in range(5))
    [cycle] = play(machines("cpus = 4") + "".join(queues))
    line = plugin_line(checkup_of(cycle, None, 0))
    assert line.startswith(f"NEGOTOP {verdict}") and "never-fits" in line


@pytest.mark.parametrize(("interval", "cycles"), [(60, 4), (5, 6)])
def test_where_cycles_come_quickly_a_loop_takes_more_of_them(interval, cycles):
    """The negotiator may match a slot again by an ad that is some seconds old."""
    again = [STARTED, turn(), request(), *matched(), FINISHED]
    text = "".join(lines(*again, at=f"03/07/24 09:00:0{n}") for n in range(8))
    settings = {"NEGOTIATOR_INTERVAL": str(interval), "NEGOTIATOR_CYCLE_DELAY": "2"}
    every = explained([structs.replace(each, settings=settings) for each in read(text)])
    loops = (each for cycle in every for each in cycle.findings if each.code == "rematch-loop")
    assert next(loops).figures["cycles"] == cycles


def test_a_black_holes_idle_cores_are_not_about_to_start(incident):
    with closing(open_recording(incident / "pool.negotop")) as recording:
        cycles = map(recording.cycle, range(len(recording)))
        causes = Counter(
            portion.cause
            for cycle in cycles
            for bad in cycle.symptoms
            for machine in cycle.capacity.machines
            for portion in machine.portions
            if machine.name == bad.subject
        )
    assert causes["not-starting"] and not causes["next-cycle"]


def test_why_gives_a_machines_record(incident):
    [answer] = json_of("why", "node1", incident / "pool.negotop")
    assert re.search(r"Its record since .*: of \d+ runs, .*\d+ exited with code 1", answer["text"])
    assert "black hole" in answer["text"]
    [answer] = json_of("why", "node3", incident / "pool.negotop")
    assert "Its record" in answer["text"] and "black hole" not in answer["text"]


@pytest.mark.parametrize(("silent", "blamed"), [((), None), (("ap2",), "ap2"), (("ap3",), None)])
def test_a_prefetch_from_two_schedds_is_laid_to_the_one_that_kept_negotop_waiting(silent, blamed):
    asking = [f"Starting prefetch negotiation for {name}@x." for name in ("ann", "bo")]
    turns = [
        f"  Negotiating with {name}@x at <127.0.0.1:{n}?alias=ap{n}>"
        for n, name in enumerate(("ann", "bo"), 1)
    ]
    text = lines(
        STARTED,
        "Starting prefetch round; 2 potential prefetches to do.",
        *asking,
        at="03/07/24 09:00:00",
    )
    text += lines(
        "Prefetch summary: 2 attempted, 2 successful.", *turns, FINISHED, at="03/07/24 09:06:00"
    )
    [cycle] = explained([structs.replace(each, silent_schedds=silent) for each in read(text)])
    assert [each.subject for each in cycle.findings if each.code == "stalled"] == [blamed]
