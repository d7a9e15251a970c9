import json

import pytest
from hypothesis import given

from negotop import limits
from negotop.classad import classads
from negotop.classad.ads import read_ads, write_ads
from negotop.errors import NegotopError
from tests.damage import RANDOM, cut_up, mangled

TWO = 'Cpus = 4\nName = "a"\nStart = TARGET.X > 1\n\nCpus = 8\nName = "b"\nStart = true\n'


def ads(text):
    return read_ads([text], "slots.ads")


def test_long_and_json_agree():
    records = [
        {"Cpus": 4, "Name": "a", "Start": "/Expr(TARGET.X > 1)/"},
        {"Cpus": 8, "Name": "b", "Start": True},
    ]
    assert ads(json.dumps(records, indent=1)) == ads(TWO)
    assert ads(TWO)[0] == {"cpus": "4", "name": '"a"', "start": "TARGET.X > 1"}


@pytest.mark.parametrize(
    "text",
    [
        f"\n\n{TWO}\n\n\n",
        f"-- Schedd: ap.example.org : <192.0.2.1:9618>\n{TWO}",
        TWO.replace("\n\n", "\n  \n"),
        TWO.replace(" = ", "="),
        TWO.replace("Cpus", "CPUS"),
        TWO.replace('"a"\n', '"a"\n\n'),
        TWO.replace("4\n", "4\n\n"),
        TWO.replace("\n", "\n\n"),
        TWO.rstrip(),
    ],
)
def test_a_dump_as_people_save_it(text):
    assert ads(text) == ads(TWO)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TWO.replace("= 8", "8"), "slots.ads:5: expected `Name = value`"),
        (TWO.replace("> 1", ">"), "slots.ads:3: Start: this is not a ClassAd expression"),
        (TWO.replace('"b"', '"b'), "slots.ads:6: Name: a quote is not closed"),
        (TWO.replace("= 8", "= 8٣"), "slots.ads:5: Cpus: this is not a ClassAd expression"),
        (TWO.replace('"b"', '"b\0"'), "slots.ads:6: Name: there is a NUL"),
        (TWO.replace("\n\n", "\n"), "slots.ads:5: a second ad begins"),
        (TWO.replace("true", "1; X = 2"), "slots.ads:7: Start: there is a stray ;"),
        ("A = " + "(" * 101 + "1" + ")" * 101, "nested more than 100 deep"),
        ("A = " + "1+" * limits.EXPRESSION + "1", "longer than 64 KB"),
        ('[{"Name": "a"},\n{"Name": ]', "slots.ads:2: Expecting value"),
        ('[{"Name": "a"},', "the file ends before"),
        ('{"A":' + "[" * 100_000, "nested too deeply"),
    ],
    ids=range(12),
)
def test_a_broken_ad_is_reported_by_its_line(text, message):
    with pytest.raises(NegotopError) as caught:
        ads(text)
    assert message in str(caught.value)


def test_a_backslash_in_a_dump_is_itself():
    text = 'Dir = "C:\\new\\"\nName = "say \\"hi\\""\n'
    [ad] = ads(text)
    assert (classads.string(ad, "dir"), classads.string(ad, "name")) == ("C:\\new\\", 'say "hi"')
    assert ads("".join(write_ads([ad], {}))) == [ad]


@pytest.fixture(scope="module")
def dump(cases):
    return "\n\n".join((cases / "partitionable-1/pool/slots.ads").read_text().split("\n\n")[:3])


@given(RANDOM)
def test_any_split_gives_the_same_ads(dump, random):
    assert read_ads(cut_up(dump, random), "slots.ads") == ads(dump)


@given(RANDOM)
def test_a_mangled_dump_is_read_whole_or_refused_by_line(dump, random):
    try:
        found = ads(mangled(dump, random))
    except NegotopError as error:
        assert str(error).startswith("slots.ads:")
    else:
        assert all(classads.compile_ad(ad.items(), 0) is not None for ad in found)


@given(RANDOM)
def test_many_like_ads_are_read_as_each_would_be_alone(random):
    def line(name):
        value = random.choice(["1", "1", "1", "22", '"a = b"', "X + 1"])
        return f"{random.choice([name] * 30 + [name.upper(), 'Other' + name])} = {value}\n"

    blocks = [f'Name = "n{n}"\n{line("a")}Fixed = 1\n{line("b")}{line("c")}' for n in range(150)]
    alone = [ad for block in blocks for ad in read_ads([block], "dump")]
    assert read_ads(cut_up("\n".join(blocks), random), "dump") == alone


@pytest.mark.parametrize("value", ["(", '"a"b"', '"a\0"', '{ "a", }x'])
def test_a_fault_after_many_like_ads_is_reported_by_its_line(value):
    blocks = [f'Name = "n{n}"\nCpus = {n + 1}\n\n' for n in range(99)]
    with pytest.raises(NegotopError, match="dump:299: Cpus"):
        read_ads(["".join(blocks) + f'Name = "last"\nCpus = {value}\n\n'], "dump")


@pytest.mark.parametrize(
    "odd",
    [
        'Name = "odd"\nArch = "b"\nCpus = 1\n',  # another text of the same length
        'Name = "odd"\nArch = "a"\nGpus = 1\n',
        'Name = "odd"\nArch = "a"\nCpus =  1 \n',
        'Name = "odd"\nArch = "a"\nCpus = { "a",2 }\n',
        'Name = "o\\d"\nArch = "a"\nCpus = 1\nDisk = 1\n',
        'Name = "odd"\n',
    ],
)
def test_an_odd_ad_among_like_ones_is_read_as_it_would_be_alone(odd):
    like = [f'Name = "n{n}"\nArch = "a"\nCpus = {n // 3}\n' for n in range(50)]
    blocks = [*like, odd, *like]
    assert ads("\n".join(blocks)) == [ad for block in blocks for ad in ads(block)]
