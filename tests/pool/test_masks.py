from hypothesis import given
from hypothesis import strategies as st

from negotop.match.masks import Order, mask_of, masks_by, members, without

SLOTS = st.sets(st.integers(0, 700))


@given(SLOTS)
def test_a_mask_gives_its_slots_back_in_order(slots):
    assert list(members(mask_of(slots))) == sorted(slots)


@given(SLOTS, SLOTS)
def test_without_is_the_difference(slots, others):
    assert without(mask_of(slots), mask_of(others)) == mask_of(slots - others)


@given(st.sampled_from([1, 2, 64, 65, 300]), st.integers(0, 400))
def test_slots_are_sorted_by_few_values_as_by_many(variety, size):
    values = [slot * 7 % variety for slot in range(size)]
    assert list(masks_by(values).items()) == [
        (value, mask_of(slot for slot in range(size) if values[slot] == value))
        for value in dict.fromkeys(values)
    ]


@given(st.permutations(range(200)), st.sets(st.integers(0, 199), min_size=1))
def test_an_order_walks_a_mask_to_its_last_slot(slots, some):
    order, expected = Order(slots), [slot for slot in slots if slot in some]
    assert list(order.walk(mask_of(some))) == expected
    assert order.last(mask_of(some)) == expected[-1]
