import gzip
import json
import re
import shutil
from pathlib import Path

import pytest

from negotop.classad import classads
from negotop.engine.cycle import negotiate
from negotop.errors import NegotopError
from negotop.inputs.pools.snapshot import load_snapshot
from tests.engine.pools import case
from tests.recorded import DATA, assert_same_decisions, negotop, unpack


@pytest.fixture
def pool(cases, tmp_path):
    return shutil.copytree(cases / "groups-1/pool", tmp_path / "pool")


def as_json(file):
    """By HTCondor's own library, as its tools do."""
    library = classads.load()
    ads = [
        json.loads(ad.printJson())
        for ad in library.parseAds(file.read_text(), library.ParserType.Old)
    ]
    return file.with_suffix(".json"), json.dumps(ads).encode()


SAVED = {
    "gzipped": lambda file: (file.with_name(f"{file.name}.gz"), gzip.compress(file.read_bytes())),
    "on Windows": lambda file: (file, b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n")),
    "in capitals": lambda file: (file.with_name(file.name.upper()), file.read_bytes()),
    "as JSON": lambda file: as_json(file) if file.suffix == ".ads" else (file, file.read_bytes()),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_snapshot_however_saved_gives_the_same_cycle(pool, how):
    clean = negotiate(load_snapshot(pool)).cycle
    for file in list(pool.iterdir()):
        path, data = SAVED[how](file)
        file.unlink()
        path.write_bytes(data)
    assert negotiate(load_snapshot(pool)).cycle == clean


@pytest.mark.parametrize("lose", [Path.unlink, lambda file: file.write_text("")])
def test_what_is_assumed_is_said(pool, lose):
    for name in ("config", "userprio.ads", "submitters.ads"):
        lose(pool / name)
    cycle = negotiate(load_snapshot(pool)).cycle
    assert cycle.matches
    assert [remark.partition(":")[0] for remark in cycle.remarks] == [
        "no config",
        "no version",
        "no submitter ads",
        "no priorities",
    ]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("jobs.ads", None, "save them with `condor_q -global -allusers -long > jobs.ads`"),
        ("slots.ads", None, "has no slots"),
        (
            "submitters.ads",
            b'IdleJobs = "3"\nName = "ann"\n',
            "the submitter ad ann has IdleJobs in quotes",
        ),
        ("slots.json", b"[]", "has both slots.ads and slots.json"),
        ("config", "A = 1".encode("utf-16"), "save it as UTF-8"),
        ("jobs.ads", b'Name = "slot1@a"\n', "the job ad slot1@a has no ClusterId"),
        ("userprio.ads", b"Last Priority Update: 12/31 11:44\n", "save the output of -long"),
        ("NOTES", b"format: 2\n", "upgrade negotop"),
    ],
)
def test_a_wrong_file_is_named(pool, name, data, message):
    (pool / name).unlink() if data is None else (pool / name).write_bytes(data)
    with pytest.raises(NegotopError) as caught:
        load_snapshot(pool)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("name", "line", "respelt", "message"),
    [
        ("jobs.ads", r"JobStatus = \d", r"\g<0>.0", "not a whole number"),
        ("jobs.ads", r"ServerTime = \d+", r"\g<0>000", "not in seconds"),
        ("slots.ads", r"Cpus = (\d+)", r'Cpus = "\1"', "Cpus in quotes"),
    ],
)
def test_numbers_that_an_export_respelt_are_named(pool, name, line, respelt, message):
    (pool / name).write_text(re.sub(f"(?m)^{line}$", respelt, (pool / name).read_text()))
    with pytest.raises(NegotopError, match=message):
        load_snapshot(pool)


def test_priorities_saved_as_one_numbered_ad(pool):
    clean, ads = (
        load_snapshot(pool).accounts,
        (pool / "userprio.ads").read_text().strip().split("\n\n"),
    )
    numbered = (ad.replace(" = ", f"{number} = ") for number, ad in enumerate(ads, 1))
    (pool / "userprio.ads").write_text("\n".join([f"NumSubmittors = {len(ads)}", *numbered]))
    assert len(clean) > 10 and load_snapshot(pool).accounts == clean


def test_a_snapshot_of_the_first_release_gives_the_real_cycle(tmp_path):
    setup, real = case(unpack(DATA / "snapshot-1.tar.xz", tmp_path))
    assert "made by: negotop 0.1.0" in (tmp_path / "pool/NOTES").read_text()
    assert (len(setup.pool.slots), len(setup.pool.jobs)) == (3, 4)
    assert_same_decisions(negotiate(setup.pool).cycle, real)


def test_a_pool_with_no_machines_is_a_pool(sites):
    answer = negotop("why", "1.0", sites / "no_machines-1/pool")
    assert answer.returncode == 0 and "the pool has no machines" in answer.stdout
