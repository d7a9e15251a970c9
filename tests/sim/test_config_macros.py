"""--config on a pool of which negotop has only the knobs that it reads."""

import re

import pytest

from negotop.errors import NegotopError
from negotop.inputs.files import read_config
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.sim.changes.apply import apply_changes
from negotop.sim.setup import Setup
from tests.inputs.restd import Restd
from tests.inputs.servers import python_server
from tests.recorded import json_of, negotop
from tests.snapshots import Snapshot


@pytest.fixture(scope="module")
def stock(sites, tmp_path_factory):
    """Saved by HTCondor's own tools, with a macro of the site's."""
    pool = Snapshot(sites / "cool_down-1", tmp_path_factory.mktemp("stock"))
    return pool.add("config", "SITE_TIME = 420").folder


@pytest.fixture(scope="module")
def own(stock, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own") / "pool"
    with python_server(stock, Restd) as url:
        assert negotop("snapshot", folder, "--pool", url).returncode == 0
    return folder


@pytest.fixture(scope="module")
def older(own, tmp_path_factory):
    """As 0.4.0 saved it."""
    pool = Snapshot(own.parent, tmp_path_factory.mktemp("older"))
    pool.replace("config", "^(NEGOTOP_LEFT_OUT|HOUR|MINUTE|STATETIMER) = .*", "")
    return pool.folder


@pytest.fixture
def deployed(tmp_path):
    def on(folder, *texts):
        for number, text in enumerate(texts):
            (tmp_path / f"{number}.conf").write_text(text)
        changes = [f"config={tmp_path}/{number}.conf" for number in range(len(texts))]
        return apply_changes(Setup(load_snapshot(folder)), changes, read_config).pool

    return on


def on_slots(pool, name):
    [value] = {slot[name] for slot in pool.slots}
    return value


@pytest.mark.parametrize("kind", ["stock", "own", "older"])
def test_built_in_macros(request, deployed, kind):
    text = "MAXJOBRETIREMENTTIME = $(HOUR)\nSTART = $(StateTimer) > $(MINUTE)"
    pool = deployed(request.getfixturevalue(kind), text)
    assert on_slots(pool, "maxjobretirementtime") == "3600"
    assert on_slots(pool, "start") == "(time() - EnteredCurrentState) > 60"


@pytest.mark.parametrize("kind", ["own", "older"])
@pytest.mark.parametrize(
    ("text", "macro"),
    [
        ("MAXJOBRETIREMENTTIME = $(SITE_TIME)", "SITE_TIME"),
        ("T = 2 * $(SITE_TIME)\nNEGOTIATOR_INTERVAL = $INT(T)", "SITE_TIME"),
        ("SITE_TIME = $(SITE_TIME) + 1\nSCHEDD_INTERVAL = $(SITE_TIME)", "SITE_TIME"),
        ("if $(IS_GPU_NODE)\nSTART = false\nendif", "IS_GPU_NODE"),
        ("CLAIM_WORKLIFE = $(SHADOW_WORKLIFE:5)", "SHADOW_WORKLIFE"),
        ("include ifexist : $(LOCAL_DIR)/more", "LOCAL_DIR"),
    ],
)
def test_a_macro_that_cannot_be_known_is_named(request, deployed, kind, text, macro):
    with pytest.raises(NegotopError, match=rf"0\.conf:\d: .* value of {re.escape(f'$({macro})')}"):
        deployed(request.getfixturevalue(kind), text)


def test_a_test_for_a_macro_of_the_site(deployed, stock, own, older):
    text = "CLAIM_WORKLIFE = $({}:5)"
    assert deployed(stock, text.format("SITE_TIME")).config.number("CLAIM_WORKLIFE") == 420
    with pytest.raises(NegotopError, match="SITE_TIME"):
        deployed(own, text.format("SITE_TIME"))
    for folder, is_assumed in ((own, False), (older, True)):
        pool = deployed(folder, text.format("NOWHERE"))
        assert pool.config.number("CLAIM_WORKLIFE") == 5
        assert ("whether NOWHERE is set" in str(pool.remarks)) == is_assumed


def test_a_whole_dump_is_not_a_machines(deployed, stock):
    with pytest.raises(NegotopError, match=r"value of \$\(NODE_TIME\)"):
        deployed(stock, "MAXJOBRETIREMENTTIME = $(NODE_TIME)")
    with pytest.raises(NegotopError, match=r"value of \$\(DETECTED_CPUS\)"):
        deployed(stock, "START = TARGET.RequestCpus < $(DETECTED_CPUS)")
    with pytest.raises(NegotopError, match=r"value of \$\(NUM_CPUS\)"):
        apply_changes(Setup(load_snapshot(stock)), ["START=TARGET.RequestCpus < $(NUM_CPUS)"])
    assert "$(MORE) is not set" in deployed(stock, "GROUP_NAMES = a $(MORE)").remarks[-1]


def test_another_file_may_define_it_and_other_knobs_need_none(deployed, own):
    first = "MAXJOBRETIREMENTTIME = $(SITE_TIME)\nALLOW_WRITE = $(ALLOW_WRITE) $INT(SITE_NET)"
    assert on_slots(deployed(own, first, "SITE_TIME = 9"), "maxjobretirementtime") == "9"


def test_a_live_pool_is_asked_for_it(stock, tmp_path):
    file = tmp_path / "50.conf"
    with python_server(stock, Restd) as url:
        for value, matches in ((420, True), (421, False)):
            file.write_text(f"NEGOTIATOR_SLOT_CONSTRAINT = $(SITE_TIME) == {value}")
            [cycle] = json_of("sim", url, "--config", file)
            assert bool(cycle["matches"]) == matches


@pytest.mark.parametrize("kind", ["stock", "own"])
def test_each_daemon_takes_its_own_branch(request, deployed, kind):
    text = """
        if $(IsNegotiator)
          N = 11
        elif $(IsSchedd)
          N = 22
        elif $(IsStartd)
          N = 33
        else
          N = 44
        endif
        NEGOTIATOR_INTERVAL = $(N)
        SCHEDD_INTERVAL = $(N)
        CLAIM_WORKLIFE = $(N)
        DEFRAG_INTERVAL = $(N)
        if ! defined RANK
          RANK = $(N)
        endif
    """
    pool = deployed(request.getfixturevalue(kind), text)
    [schedd] = pool.schedds.values()
    assert pool.config.number("NEGOTIATOR_INTERVAL") == 11
    assert schedd.config.number("SCHEDD_INTERVAL") == 22
    assert (pool.config.number("CLAIM_WORKLIFE"), on_slots(pool, "rank")) == (33, "33")
    assert pool.config.number("DEFRAG_INTERVAL") == 44
    assert "not modelled" not in str(pool.remarks)
