"""A variant must read as the dict that it stands for."""

from itertools import product

import pytest
from hypothesis import given

from negotop.classad.ads import read_ads
from negotop.classad.columns import columns_of
from negotop.classad.variants import Variant, as_dict, changed, texts_in
from negotop.engine.cycle import negotiate
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.output.jsonlines import to_json
from negotop.sim.setup import Setup
from tests.damage import RANDOM
from tests.engine.pools import simulate

FIXED = "".join(f"Fixed{n} = {n}\n" for n in range(70))
NAMES = ("name", "cpus", "kind", "start", "fixed7", "extra", "absent")


def blocks_of_two_kinds():
    for n in range(120):
        own = f'Name = "n{n}"\nCpus = {n % 5}\nKind = {n % 2}\n'
        yield own + FIXED + (f"Start = X > {n}\n" if n % 2 else "Start = true\nExtra = 1\n")


@pytest.fixture(scope="module")
def ads():
    return read_ads(["\n".join(blocks_of_two_kinds())], "dump")


@pytest.fixture(scope="module")
def dicts():
    return [ad for block in blocks_of_two_kinds() for ad in read_ads([block], "dump")]


def test_like_slots_are_kept_as_variants(ads, dicts):
    assert sum(isinstance(ad, Variant) for ad in ads) > 50
    assert [list(ad.items()) for ad in ads] == [list(ad.items()) for ad in dicts]
    assert list(map(as_dict, ads)) == list(map(dict, ads)) == dicts
    for (ad, plain), name in product(zip(ads, dicts, strict=True), NAMES):
        assert ad.get(name, "none") == plain.get(name, "none")
        assert (name in ad) == (name in plain)


@given(random=RANDOM)
def test_any_of_them_have_the_columns_and_texts_of_their_dicts(ads, dicts, random):
    places = random.sample(range(len(ads)), random.randint(0, 4))
    some, plain = [ads[n] for n in places], [dicts[n] for n in places]
    assert columns_of(some, NAMES) == {name: [ad.get(name) for ad in plain] for name in NAMES}
    assert texts_in(some) == {text for ad in plain for text in ad.values()}


@pytest.mark.parametrize("name", NAMES)
def test_a_change_shows_in_the_copy_alone(ads, dicts, name):
    copy = changed(ads[-1], {name: "99"})
    assert copy == {**dicts[-1], name: "99"}
    assert copy.get(name) == "99"
    column = columns_of([copy, *[ads[-1]] * 20], [name])[name]
    assert column == ["99", *[dicts[-1].get(name)] * 20]
    assert ads[-1] == dicts[-1]


@pytest.mark.parametrize("cycles", [1, 3])
def test_a_pool_of_variants_runs_as_one_of_dicts(cases, monkeypatch, cycles):
    folder = cases / "partitionable-1" / "pool"
    plain = load_snapshot(folder)
    monkeypatch.setattr("negotop.classad.layouts._PAYS_FOR_A_STENCIL", 1)
    monkeypatch.setattr("negotop.classad.layouts._PAYS_FOR_A_VARIANT", 1)
    pool = load_snapshot(folder)
    assert any(isinstance(slot, Variant) for slot in pool.slots)
    assert negotiate(pool).assignments
    ours, theirs = (map(to_json, simulate(Setup(each), cycles)) for each in (pool, plain))
    assert list(ours) == list(theirs)
