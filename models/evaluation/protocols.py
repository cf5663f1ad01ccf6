"""Which of a writer's genuine signatures serve as references. The rest are queries."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

_RANDOM_DRAWS = 5
_FIRST_FIVE = (0, 1, 2, 3, 4)


class Protocol(StrEnum):
    FIRST_1 = "first1"
    FIRST_3 = "first3"
    FIRST_5 = "first5"
    FIRST_12 = "first12"
    RANDOM_5 = "random5"
    LIFELONG = "lifelong"
    PAPER = "paper"


@dataclass(frozen=True)
class Draw:
    """Positions in a writer's genuine signatures."""

    enrolled: tuple[int, ...]
    learned: tuple[int, ...] = ()

    def queries(self, genuine_count: int) -> list[int]:
        return [at for at in range(genuine_count) if at not in self.enrolled + self.learned]


def draws(protocol: Protocol, genuine_count: int, rng: np.random.Generator) -> list[Draw]:
    if protocol is Protocol.RANDOM_5:
        return [Draw(at_random(5, genuine_count, rng)) for _ in range(_RANDOM_DRAWS)]
    if protocol is Protocol.PAPER:
        later = re_estimation_positions(genuine_count)
        return [Draw(_FIRST_FIVE[:genuine_count], later)]
    count = 5 if protocol is Protocol.LIFELONG else int(protocol.removeprefix("first"))
    return [Draw(tuple(range(min(count, genuine_count))))]


def at_random(count: int, genuine_count: int, rng: np.random.Generator) -> tuple[int, ...]:
    return tuple(sorted(rng.permutation(genuine_count)[:count].tolist()))


def re_estimation_positions(genuine_count: int) -> tuple[int, ...]:
    """The first paper's 05, 10, 15 and 20, as far as a writer has them."""
    wanted = {min(position, genuine_count - 1) for position in (5, 10, 15, 20)}
    return tuple(sorted(wanted - set(_FIRST_FIVE)))
