"""What may take a job besides the negotiator, and which clauses a transform wrote.

Each holds of stock dumps, of a pool that is asked, and of a snapshot of that.
"""

import pytest

from negotop.inputs.pools.save import save_snapshot
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.pool.beyond import Beyond, Taker
from negotop.pool.transforms import transform_behind
from tests.inputs.restd import Restd
from tests.inputs.servers import python_server
from tests.inputs.test_restd import survey_of
from tests.snapshots import Snapshot

OLD = "CONDOR_VERSION = 23.0"


@pytest.fixture
def pool(sites, tmp_path):
    return Snapshot(sites / "cool_down-1", tmp_path)


def each_way(pool):
    saved = pool.folder.with_name("saved")
    with python_server(pool.folder, Restd) as url:
        asked = survey_of(url).pool()
        save_snapshot(survey_of(url), saved)
    text = "".join(file.read_text() for file in saved.iterdir())
    assert "SECRET" not in text and "192.0.2" not in text
    return [load_snapshot(pool.folder), asked, load_snapshot(saved)]


def configured(pool, lines):
    if OLD in lines:
        for name in ("schedds.ads", "submitters.ads"):
            pool.replace(name, r"CondorVersion: [\d.]+", "CondorVersion: 23.0.1")
    return pool.add("config", *lines)


def with_attribute(pool, line):
    return pool.replace("jobs.ads", "^ProcId =", f"{line}\nProcId =")


def takers(pool, is_left_out=False):
    job = next(job for job in pool.jobs if job.ad["jobstatus"] == "1")
    return dict(Beyond(pool).may_take(job, is_left_out))


def rule(knob, *lines):
    return [f"{knob} @=end", *lines, "@end"]


def route(*lines):
    return ["JOB_ROUTER_ROUTE_NAMES = Far", *rule("JOB_ROUTER_ROUTE_Far", *lines)]


ENTRIES = rule(
    "JOB_ROUTER_ENTRIES",
    '/* the first */ [ name = "Near"; requirements = target.Site == "near"; ]',
    '[ name = "Far"; GridResource = "batch SECRET"; requirements = target.Site == "far" ]',
)


@pytest.mark.parametrize(
    ("lines", "names"),
    [
        ([], None),
        (route('REQUIREMENTS Site == "far"', 'SET Env "SECRET"'), ("Far",)),
        (route('REQUIREMENTS Site == "near"'), None),
        ([*route("UNIVERSE grid"), 'JOB_ROUTER_SOURCE_JOB_CONSTRAINT = target.Site == "x"'], None),
        (route('REQUIREMENTS Cmd =!= "/SECRET"'), ("Far",)),
        (["JOB_ROUTER_ROUTE_NAMES = Undefined"], None),
        ([OLD, *ENTRIES], ("Far",)),
        ([OLD, *ENTRIES, "JOB_ROUTER_USE_DEPRECATED_ROUTER_ENTRIES = false"], None),
        (ENTRIES, None),
        ([OLD, "JOB_ROUTER_ENTRIES_CMD = /SECRET"], ()),
    ],
)
def test_the_routes_that_may_take_a_job(pool, lines, names):
    with_attribute(configured(pool, lines), 'Site = "far"')
    for each in each_way(pool):
        assert takers(each).get(Taker.JOB_ROUTER) == names


def test_the_router_does_not_take_its_own_copy(pool):
    with_attribute(configured(pool, route("REQUIREMENTS true")), 'RoutedBy = "jobrouter"')
    assert [takers(each) for each in each_way(pool)] == [{}] * 3


def test_a_compute_entrypoint_routes_its_jobs(pool):
    pool.add_to_each("schedds.ads", 'HTCondorCEVersion = "24.0.2"')
    assert [takers(each) for each in each_way(pool)] == [{Taker.JOB_ROUTER: ()}] * 3


@pytest.mark.parametrize(
    ("lines", "own", "names"),
    [
        (["FLOCK_TO = a.org, b.org:9619"], "", ("a.org", "b.org:9619")),
        (["FLOCK_TO = a.org", "FLOCK_COLLECTOR_HOSTS = b.org"], "", ("b.org",)),
        (["FLOCK_TO = cm.example.org"], "", None),
        (["FLOCK_TO = a.org", "FLOCK_BY_DEFAULT = false"], "", None),
        (["FLOCK_TO = a.org", "FLOCK_BY_DEFAULT = false"], "b.org, default", ("b.org", "a.org")),
        ([], "b.org", ("b.org",)),
    ],
)
def test_the_pools_that_a_job_may_flock_to(pool, lines, own, names):
    if own:
        with_attribute(pool, f'FlockTo = "{own}"')
    for each in each_way(configured(pool, lines)):
        assert takers(each).get(Taker.FLOCKING) == names


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("config", "FLOCK_TO = 192.0.2.1:9618"),
        ("schedds.ads", 'EffectiveFlockList = "<192.0.2.1:9618?alias=a.org>"'),
        ("jobs.ads", 'RemotePool = "192.0.2.1"'),
    ],
)
def test_flocking_is_remembered_without_its_addresses(pool, file, line):
    pool.replace(file, "^(?=MyType =|CONDOR_VERSION =)", f"{line}\n")
    assert [list(takers(each)) for each in each_way(pool)] == [[Taker.FLOCKING]] * 3


def test_a_second_negotiator_in_the_config(pool):
    pool.add("config", "GPUS.NEGOTIATOR_SLOT_CONSTRAINT = GPUs > 0")
    main, second = load_snapshot(pool.folder), load_snapshot(pool.folder, "GPUS")
    assert takers(main) == {}
    assert takers(main, is_left_out=True) == {Taker.NEGOTIATOR: ("GPUS",)}
    assert takers(second, is_left_out=True) == {Taker.NEGOTIATOR: ("cm.example.org",)}


def test_a_second_negotiator_in_the_accounts(pool):
    names = ('Name = "ann@x"', "Priority = 500")
    for negotiator in ("cm.example.org", "gpus@cm2.example.org"):
        pool.add("userprio.ads", "", *names, f'NegotiatorName = "{negotiator}"')
    assert load_snapshot(pool.folder).other_negotiators == ("gpus@cm2.example.org",)


CLAUSE = 'TARGET.Os =?= "Alma"'
APPENDED = 'SET Requirements $(MY.Requirements) && (TARGET.Os is "Alma")'


@pytest.mark.parametrize(
    ("lines", "is_blamed"),
    [
        (['SET Env "SECRET"', APPENDED], True),
        (["REQUIREMENTS JobUniverse == 5", APPENDED], True),
        (["SET Requirements ($(MY.Requirements)) && TARGET.Os =?= $(SITE_OS)"], True),
        (['os = "Alma"', "SET Requirements $(MY.Requirements) && TARGET.Os =?= $(os)"], True),
        ([f"SET Extra {CLAUSE}", "COPY Requirements Own", "SET Requirements Own && Extra"], True),
        (['SET Requirements $(MY.Requirements) && TARGET.Os =?= "$(MY.Os)"'], True),
        (['REQUIREMENTS Owner == "nobody"', APPENDED], False),
        (["UNIVERSE parallel", APPENDED], False),
        (["if defined MY.Nothing", APPENDED, "endif"], False),
        ([f"REQUIREMENTS {CLAUSE}", f"SET Rank {CLAUSE}"], False),
        ([f"SET Requirements $(MY.Requirements) && ({CLAUSE} || TARGET.Any)"], False),
        (['SET Requirements $(MY.Requirements) && TARGET.Os =?= "Alma9"'], False),
        ([f'[ copy_Requirements = "Own"; set_Requirements = Own && {CLAUSE} ]'], False),
        ([OLD, f'[ copy_Requirements = "Own"; set_Requirements = Own && {CLAUSE} ]'], True),
    ],
)
def test_the_transform_behind_a_clause(pool, lines, is_blamed):
    version = [line for line in lines if line == OLD]
    transform = rule("JOB_TRANSFORM_Site", *lines[len(version) :])
    configured(pool, [*version, 'SITE_OS = "Alma"', "JOB_TRANSFORM_NAMES = Site", *transform])
    pool.replace("jobs.ads", "^(Requirements = .*)", rf"\1 && {CLAUSE}")
    for each in each_way(pool):
        job = each.jobs[0]
        schedd = each.schedds[job.schedd]
        assert transform_behind(CLAUSE, schedd, job.ad) == ("Site" if is_blamed else None)
        assert transform_behind("TARGET.Memory >= RequestMemory", schedd, job.ad) is None
