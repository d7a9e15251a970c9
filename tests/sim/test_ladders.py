"""A ladder whose slots move gives what a plain comparison does."""

from random import Random

import pytest

from negotop.match.ladders import Ladder


@pytest.mark.parametrize("seed", range(5))
def test_after_any_moves(seed):
    random = Random(seed)
    numbers = [random.randrange(8) for _ in range(30)]
    ladder = Ladder(numbers)
    for _ in range(200):
        slot, new, least = random.randrange(30), random.randrange(8), random.randrange(9)
        ladder.move(slot, numbers[slot], new)
        numbers[slot] = new
        assert ladder.at_least(least) == sum(
            1 << n for n, has in enumerate(numbers) if has >= least
        )
