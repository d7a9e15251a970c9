"""Splitting and remembering must never change what HTCondor's own library would say."""

from itertools import product
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from negotop.classad import classads, syntax
from negotop.match.masks import NumberLine, Order, mask_of, members
from negotop.match.questions import Side
from negotop.match.slot_kinds import FEW
from negotop.match.table import SlotTable
from tests.damage import RANDOM, mangled

NUMBERS = ["0", "1", "2", "7", "2.5", "2.0", "-1", "1.5E+01", "9007199254740993"]
STRINGS = ['"a"', '"A"', '"n7"', '"N7"', '"A && b"', r'"\\"', '"é"']
VALUES = st.sampled_from([*NUMBERS, *STRINGS, "true", "FALSE", "undefined", "error", "{1}"])
NAMES = st.sampled_from(
    [f"{scope}{name}" for scope in ("", "MY.", "TARGET.") for name in ("A", "A", "b", "C")]
)
LOGICAL = ["&&", "&&", "||", "||", "?:"]
COMPARING = ["<", "<=", ">", ">=", "==", "!=", "=?=", "isnt"]
OPERATORS = st.sampled_from([*LOGICAL, *COMPARING, "+", "-", "-", "*", "/", "%", "&", "<<"])
WRAPPINGS = st.sampled_from(["({})", "!({})", "!{}", "-{}", "isUndefined({})", "int({})"])


def compound(parts):
    return st.one_of(
        st.builds("{} {} {}".format, parts, OPERATORS, parts),
        st.builds("({} {} {})".format, parts, OPERATORS, parts),
        st.builds(str.format, WRAPPINGS, parts),
        st.builds("ifThenElse({}, {}, {})".format, parts, parts, parts),
        st.builds("{} ? {} : {}".format, parts, parts, parts),
    )


def is_valid(text):
    return classads.fault(text) is None


LEAVES = VALUES | NAMES | NAMES | st.just("time()")
EXPRESSIONS = st.recursive(LEAVES, compound, max_leaves=6).filter(is_valid)
ADS = st.fixed_dictionaries({}, optional={"a": VALUES, "b": VALUES, "c": VALUES | EXPRESSIONS})
# Of an attribute that differs from slot to slot, by the slot's number.
SPREADS = st.sampled_from(["{}", "{}.0", "{}.5", '"n{}"', "{} + b"])


def plainly(text, my, target):
    return classads.judge(
        text, classads.compile_ad(my.items(), 0), classads.compile_ad(target.items(), 0)
    )


def expected(text, side, job, slots):
    pairs = [(job, slot) if side is Side.JOB else (slot, job) for slot in slots]
    return mask_of(n for n, pair in enumerate(pairs) if classads.holds(plainly(text, *pair)))


@patch("negotop.match.slot_kinds.FEW", 16)  # so that small tables take every path
def assert_agreement(text, side, jobs, slots, random):
    """Each value is tested, and not just truth. Some slots are asked about before all are."""
    table = SlotTable(slots, 0)
    tests = [text, f"!({text})", f"({text}) =?= undefined", f"({text}) > 3", f"({text}) =?= 2"]
    for job, test in product(jobs, filter(is_valid, tests)):
        passing = expected(test, side, job, slots)
        for within in (random.getrandbits(len(slots)), table.everyone):
            assert table.where(test, side, job, within) == passing & within


JOBS = SLOTS = st.lists(ADS, min_size=1, max_size=3)
SIDES = st.sampled_from(Side)


@given(EXPRESSIONS, SIDES, JOBS, SLOTS, RANDOM)
def test_the_table_agrees_with_judging_each_pair(text, side, jobs, slots, random):
    assert_agreement(text, side, jobs, slots, random)


@given(EXPRESSIONS, SIDES, JOBS, SLOTS, SPREADS, st.sampled_from([11, 40]), RANDOM)
def test_the_same_where_an_attribute_differs_in_every_slot(
    text, side, jobs, kinds, spread, count, random
):
    slots = [{**kinds[n % len(kinds)], "a": spread.format(n - 3)} for n in range(count)]
    assert_agreement(text, side, jobs, slots + kinds, random)


@given(EXPRESSIONS, SIDES, JOBS, SPREADS, SPREADS, RANDOM)
def test_the_same_where_two_do(text, side, jobs, first, second, random):
    slots = [{"a": first.format(n - 3), "c": second.format(n % 9)} for n in range(40)]
    assert_agreement(text, side, jobs, slots, random)


@pytest.mark.parametrize("text", ["A", "TARGET.A", "A =?= undefined", "A && true"])
@pytest.mark.parametrize("side", Side)
def test_names_that_lead_in_a_circle_through_both_ads(text, side):
    job, slots = {"a": "isUndefined(TARGET.A)"}, [{"a": "TARGET.A"}, {"a": "A =?= undefined"}]
    assert SlotTable(slots, 0).where(text, side, job, 3) == expected(text, side, job, slots)


@pytest.mark.parametrize("start", ["START", "START && START", "START || Name > 5", "!START"])
def test_a_name_that_stands_for_itself_is_not_true(start):
    table = SlotTable([{"start": start, "name": f'"{n}"'} for n in range(70)], 0)
    assert table.where("START", Side.SLOT, {}, table.everyone) == 0


@given(EXPRESSIONS, JOBS, SLOTS)
def test_remembered_evaluation_agrees(text, jobs, slots):
    for my, target in product(jobs, slots):
        assert classads.evaluate(text, my, target, 0) == plainly(text, my, target)


@given(st.lists(NAMES | st.builds("{} <= {}".format, NAMES, LEAVES), min_size=1), JOBS, SLOTS)
def test_fitting_clause_by_clause_agrees(clauses, jobs, kinds):
    starts = [" && ".join(clauses[:count]) for count in (1, 3)]
    slots = [{**kind, "requirements": "START", "start": each} for kind in kinds for each in starts]
    table = SlotTable(slots, 0)
    for job, requirements in product(jobs, ("true", clauses[-1])):
        job = {**job, "requirements": requirements}
        wanted, willing = (expected("MY.Requirements", side, job, slots) for side in Side)
        assert table.fitting(job, table.everyone) == wanted & willing
        fitting = mask_of(n for n, slot in enumerate(slots) if classads.fit(job, slot, 0))
        assert fitting == wanted & willing


@given(RANDOM)
def test_the_parts_of_any_accepted_expression_are_expressions(random):
    text = mangled('(A > 1 && "x\\"" == B) && ifThenElse(MY.C, {1, 2}[0] < 3, [a = 1].a)', random)
    if classads.fault(text) is None:
        assert [
            classads.fault(part) for part in syntax.shape(text).parts if classads.fault(part)
        ] == []


def test_string_functions_and_the_clock():
    assert classads.evaluate('stringListMember("b", Sites)', {}, {"sites": '"a,b"'}, 0) is True
    assert classads.evaluate("time() - 5", {}, {}, 1000) == 995


@given(st.lists(st.integers(0, 20), min_size=1, max_size=150), st.integers(0, 20), st.randoms())
def test_masks_over_an_order(numbers, threshold, random):
    line, slots = NumberLine(range(len(numbers)), numbers.__getitem__), range(len(numbers))
    assert list(members(line.where(">=", threshold))) == [
        n for n in slots if numbers[n] >= threshold
    ]
    some = random.sample(slots, random.randint(1, len(numbers)))
    assert numbers[line.highest(mask_of(some))] == max(numbers[n] for n in some)
    assert numbers[line.lowest(mask_of(some))] == min(numbers[n] for n in some)
    assert list(Order(some).walk(mask_of(slots))) == some


@pytest.mark.parametrize("kinds", [3, 65, FEW, FEW + 1])
def test_any_number_of_kinds_of_slot(kinds):
    """Past a few, the kinds have no masks, and only those that are asked about are judged."""
    slots = [{"name": f'"n{n % kinds}"'} for n in range(2 * kinds)]
    table = SlotTable(slots, 0)
    fitting = table.where('regexp("1$", TARGET.Name)', Side.JOB, {}, table.everyone)
    assert list(members(fitting)) == [n for n in range(2 * kinds) if n % kinds % 10 == 1]


def test_a_pair_is_judged_by_the_slots_own_ad_and_not_by_what_the_table_adds():
    slots = [
        {"requirements": "false"},
        {"requirements": "true"},
        {"requirements": "TARGET.Prio > 0"},
    ]
    table = SlotTable(slots, 0, {"requirements": ["true", "true", "TARGET.Prio > 0"]})
    job = {"requirements": "true"}
    assert table.fitting({**job, "prio": "1"}, table.everyone) == table.everyone
    assert [table.fit(job, slot) for slot in slots] == [False, True, False]
    assert not table.fit(job, {**slots[1], "requirements": "false"})


def test_a_condition_that_two_tests_set_in_different_slots_is_judged_for_each():
    fails, holds = "TARGET.X > 1", "TARGET.X < 1"
    slots = [{"a": fails, "b": fails}, {"a": holds, "b": holds}, {"a": fails, "b": holds}]
    table = SlotTable(slots, 0)
    assert [table.where(name, Side.SLOT, {"x": "0"}, 0b111) for name in "ab"] == [0b010, 0b110]


def test_tables_with_other_kinds_of_slot_share_no_verdicts():
    text, job = "stringListMember(Site, TARGET.Sites)", {"sites": '"a,b"'}
    for sites in ("abcde", "edcba", "cdefg"):
        slots = [{"site": f'"{site}"'} for site in sites]
        passing = SlotTable(slots, 0).where(text, Side.SLOT, job, 0b11111)
        assert passing == expected(text, Side.SLOT, job, slots)
