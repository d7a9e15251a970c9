"""Changes to the machines, and config files."""

import re

import pytest

from negotop.errors import NegotopError
from negotop.inputs.files import read_config
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.pool.slot_ads import is_draining, machine_of
from negotop.sim.changes.apply import apply_changes
from negotop.sim.setup import Setup
from negotop.sim.timeline import run
from tests.recorded import negotop
from tests.sim.running import config, jobs, machines, setup_of

TWO_KINDS = (
    machines("cpus = 2\npartitionable = false", 3)
    + machines("name = 'gpu'\ncpus = 2\ngpus = 1\nattributes = { Start = 'RequestGPUs > 0' }")
    + jobs("ann", 9)
    + jobs("bo", 9)
)


def winners(*changes):
    [step] = run(setup_of(TWO_KINDS, *changes), 1)
    return sorted(
        (start.submitter[:2], start.slot.split("@")[1][:3]) for start in step.brief.starts
    )


def test_start_reaches_every_machine_and_may_build_on_each_ones_own():
    assert set(winners('START=Owner == "bo"')) == {("bo", "nod"), ("bo", "gpu")}
    assert set(winners('START=$(START) && Owner == "bo"')) == {("bo", "nod")}


def test_an_expression_in_quotes_is_refused():
    with pytest.raises(NegotopError, match="START: in quotes it is text"):
        setup_of(TWO_KINDS, 'START="Cpus > 1"')


def test_a_new_rank_preempts_the_jobs_that_it_does_not_prefer(days):
    pool = load_snapshot(days / "preempt-1/hour-04")
    [name] = [name for name, _ in pool.idle if name.startswith("alice")]
    changes = ["PREEMPTION_REQUIREMENTS=false", 'RANK=Owner == "alice"']
    [step] = run(apply_changes(Setup(pool), changes), 1)
    victims = {
        match.preempted for match in step.sample.decision.cycle.matches if match.submitter == name
    }
    assert victims - {None} and name not in victims


@pytest.mark.parametrize(
    ("change", "hosts"),
    [
        ("machines:GPUs > 0=+2", {"gpu04", "new1", "new2", "node01", "node02", "node03"}),
        ("machines:GPUs == 0=1", {"gpu04", "node01"}),
        ("machines:node02=0", {"gpu04", "node01", "node03"}),
    ],
)
def test_machines_are_added_and_removed_by_a_constraint(change, hosts):
    slots = setup_of(TWO_KINDS, change).pool.slots
    assert {machine_of(slot).partition(".")[0] for slot in slots} == hosts
    assert all(slot["gpus"] == "1" for slot in slots if "new" in slot["name"])


def test_the_jobs_of_a_removed_machine_wait_again(days):
    setup = Setup(load_snapshot(days / "preempt-1/hour-04"))
    fewer = apply_changes(setup, ["machines=-1"])
    before, after = (sum(map(len, each.pool.idle.values())) for each in (setup, fewer))
    assert 6 <= after - before <= 8


def test_a_drained_machine_takes_nothing():
    setup = setup_of(TWO_KINDS, "drain=GPUs == 0")
    assert sum(map(is_draining, setup.pool.slots)) == 6
    assert not any(step.brief.starts for step in run(setup, 5))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PREEMPTION_REQUIREMENTS=RemoteUserPrio > SubmiterUserPrio", "mean SubmitterUserPrio?"),
        ("START=RequestMemroy < 5", "mean RequestMemory?"),
        ("machines:Memroy > 0=+1", "mean Memory?"),
        ("drain=node9", "no machine is called `node9`"),
        ("machine:node01=0", "mean machines?"),
        ("config=absent.conf", "no config file absent.conf"),
    ],
)
def test_a_slip_is_an_error(change, message):
    with pytest.raises(NegotopError, match=re.escape(message)):
        setup_of(TWO_KINDS, change)


def test_an_attribute_that_is_like_no_other_is_only_named():
    remarks = setup_of(TWO_KINDS, "START=WantsQuiet =!= true && TotalGPUs >= 0").pool.remarks
    assert remarks == ("none of these slots or jobs has WantsQuiet, so in START it is undefined",)


def laid_over(text, folder):
    (folder / "50.conf").write_text(text)
    groups = config(GROUP_NAMES="group_a", GROUP_QUOTA_group_a=1, CONDOR_VERSION="24.0.3")
    return apply_changes(
        setup_of(groups + TWO_KINDS), [f"config={folder}/50.conf"], read_config
    ).pool


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("true", True),
        ("0", False),
        ("defined GROUP_NAMES", True),
        ("defined NO_SUCH", False),
        ("! defined NO_SUCH", True),
        ("$(EARLIER)", True),
        ("version >= 24.0", True),
        ("version > 24.0", False),
        ("version > 24.0.2", True),
        ("version < 9.0", False),
    ],
)
def test_a_files_conditions(tmp_path, condition, holds):
    lines = [f"EARLIER = yes\nif {condition}", "CLAIM_WORKLIFE = 1", "else", "CLAIM_WORKLIFE = 2"]
    pool = laid_over("\n".join([*lines, "endif"]), tmp_path)
    assert pool.config.number("CLAIM_WORKLIFE") == (1 if holds else 2)


def test_a_file_with_branches_templates_and_includes(tmp_path):
    (tmp_path / "quotas").write_text(
        "GROUP_NAMES = $(GROUP_NAMES) group_b\nGROUP_QUOTA_group_b = 3"
    )
    text = """
        use ROLE : CentralManager, Submit
        use POLICY : Always_Run_Jobs
        use FEATURE : StaticSlots(1, 4)
        ALLOW_WRITE = *
        if false
          if true
            include command : /bin/false
          endif
        elif true
          include : quotas
          include ifexist : absent
        else
          GROUP_QUOTA_group_b = 4
        endif
    """
    pool = laid_over(text, tmp_path)
    assert pool.config.names("GROUP_NAMES") == ["group_a", "group_b"]
    assert pool.config.number("GROUP_QUOTA_group_b") == 3
    assert not pool.config.flag("NEGOTIATOR_CONSIDER_PREEMPTION")
    assert {slot["start"] for slot in pool.slots} == {"True"}
    template, knob = pool.remarks
    assert template == "`use FEATURE : StaticSlots` is not modelled, and is left out here"
    assert knob.startswith("ALLOW_WRITE: set by") and knob.endswith("but not modelled")


def test_a_file_may_give_the_slots_an_attribute(tmp_path):
    pool = laid_over("IsBig = true\nSTARTD_ATTRS = $(STARTD_ATTRS) IsBig\nSTART = IsBig", tmp_path)
    [step] = run(Setup(pool), 1)
    assert pool.remarks == () and {slot["isbig"] for slot in step.sample.pool.slots} == {"true"}


def test_a_change_that_is_not_modelled_is_not_said_to_make_no_difference(tmp_path):
    (tmp_path / "50.conf").write_text("SYSTEM_PERIODIC_HOLD = true")
    said = negotop("sim", "demo", "--cycles", 1, "--config", tmp_path / "50.conf").stdout
    assert "The part of the change that is modelled makes no difference" in said
    assert "Note: SYSTEM_PERIODIC_HOLD: set by" in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("include command : touch RAN", "50.conf:1: negotop runs no command"),
        ("include : touch RAN |", "50.conf:1: negotop runs no command"),
        ("\nGROUP_QUOTA_group_aa = 2", "50.conf:2: GROUP_QUOTA_group_aa: group_aa is not in"),
        ("GROUP_ACCEPT_SURPLSU = true", "did you mean GROUP_ACCEPT_SURPLUS?"),
        ("if true", "has no `endif`"),
        ("endif", "has no `if`"),
        ("if maybe\nendif", "neither true nor false"),
        ("GROUP_NAMES = group_a $ENV(MORE)", "50.conf:1: negotop cannot know the value of $ENV("),
        ("include : 50.conf", "include each other"),
        ("GROUP_NAMES group_a", "expected `NAME = value`"),
    ],
)
def test_a_fault_in_a_file_is_named_and_nothing_is_run(tmp_path, monkeypatch, text, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(NegotopError, match=re.escape(message)):
        laid_over(text, tmp_path)
    assert not (tmp_path / "RAN").exists()


@pytest.mark.parametrize(
    ("text", "remark"),
    [("GROUP_NAMES = group_a # ours", "is part of the value"), ("# soon", "sets no knob")],
)
def test_what_is_likely_not_meant_is_named(tmp_path, text, remark):
    [said] = laid_over(text, tmp_path).remarks
    assert remark in said


def test_the_warnings_that_a_change_brings_and_ends():
    less = ["--set", "GROUP_QUOTA_DYNAMIC_group_astro=0.3"]
    said = " ".join(negotop("sim", "oversubscribed", "--cycles", 1, *less).stdout.split())
    assert re.search(r"The change brings: .* 2\.92.* The change ends: .* 2\.95", said)
