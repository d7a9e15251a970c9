"""Splitting and remembering must never change what HTCondor's own library would say."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from negotop.classad import classads, syntax
from negotop.match.masks import NumberLine, Order, mask_of, members
from negotop.match.questions import Side
from negotop.match.table import SlotTable
from tests.damage import RANDOM, mangled

VALUES = st.sampled_from(
    ["0", "1", "2", "7", "2.5", "-1", "true", "false", "undefined", '"a"', '"A && b"']
)
NAMES = st.sampled_from(
    [f"{scope}{name}" for scope in ("", "MY.", "TARGET.") for name in ("A", "b", "C")]
)
OPERATORS = st.sampled_from(["&&", "&&", "||", "<", "<=", ">", ">=", "==", "=?=", "isnt", "+", "*"])


def compound(parts):
    return st.one_of(
        st.builds("{} {} {}".format, parts, OPERATORS, parts),
        st.builds("({})".format, parts),
        st.builds("!({})".format, parts),
        st.builds("ifThenElse({}, {}, {})".format, parts, parts, parts),
        st.builds("({} ? {} : {})".format, parts, parts, parts),
    )


EXPRESSIONS = st.recursive(VALUES | NAMES, compound, max_leaves=6)
ADS = st.fixed_dictionaries(
    {}, optional={"a": VALUES, "b": VALUES, "c": VALUES | st.just("A > TARGET.b")}
)


def plainly(text, my, target):
    return classads.judge(
        text, classads.compile_ad(my.items(), 0), classads.compile_ad(target.items(), 0)
    )


@given(
    EXPRESSIONS,
    st.lists(ADS, min_size=1, max_size=3),
    st.lists(ADS, min_size=1, max_size=6),
    st.sampled_from(Side),
)
def test_the_table_agrees_with_judging_each_pair(text, jobs, slots, side):
    table = SlotTable(slots, 0)
    for job in jobs:
        values = [
            plainly(text, *((job, slot) if side is Side.JOB else (slot, job))) for slot in slots
        ]
        expected = mask_of(n for n, value in enumerate(values) if classads.holds(value))
        assert table.where(text, side, job, table.everyone) == expected


@given(
    st.builds("{} || {}".format, EXPRESSIONS, EXPRESSIONS)
    | st.builds("{} <= {} || {}".format, EXPRESSIONS, NAMES, EXPRESSIONS),
    ADS,
    st.lists(ADS, min_size=1, max_size=3),
    st.sampled_from(Side),
)
def test_the_same_where_one_attribute_differs_in_every_slot(text, job, kinds, side):
    slots = [{**kinds[n % len(kinds)], "a": str(n - 3)} for n in range(70)] + kinds
    values = [plainly(text, *((job, slot) if side is Side.JOB else (slot, job))) for slot in slots]
    table = SlotTable(slots, 0)
    expected = mask_of(n for n, value in enumerate(values) if classads.holds(value))
    assert table.where(text, side, job, table.everyone) == expected


@pytest.mark.parametrize("start", ["START", "START && START", "START || Name > 5", "!START"])
def test_a_name_that_stands_for_itself_is_not_true(start):
    table = SlotTable([{"start": start, "name": f'"{n}"'} for n in range(70)], 0)
    assert table.where("START", Side.SLOT, {}, table.everyone) == 0


@given(EXPRESSIONS, ADS, ADS)
def test_remembered_evaluation_agrees(text, my, target):
    assert classads.evaluate(text, my, target, 0) == plainly(text, my, target)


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
    line, slots = NumberLine(dict(enumerate(numbers))), range(len(numbers))
    assert list(members(line.where(">=", threshold))) == [
        n for n in slots if numbers[n] >= threshold
    ]
    some = random.sample(slots, random.randint(1, len(numbers)))
    assert numbers[line.highest(mask_of(some))] == max(numbers[n] for n in some)
    assert numbers[line.lowest(mask_of(some))] == min(numbers[n] for n in some)
    assert list(Order(some).walk(mask_of(slots))) == some


@pytest.mark.parametrize("kinds", [3, 64, 65, 200])
def test_any_number_of_kinds_of_slot(kinds):
    """Past 64, the table judges each slot and no longer each kind."""
    slots = [{"name": f'"n{n % kinds}"'} for n in range(2 * kinds)]
    table = SlotTable(slots, 0)
    fitting = table.where('regexp("1$", TARGET.Name)', Side.JOB, {}, table.everyone)
    assert list(members(fitting)) == [n for n in range(2 * kinds) if n % kinds % 10 == 1]
