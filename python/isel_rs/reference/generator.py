"""SplitMix64 and the draws made from it."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from .arrays import Mask

GAMMA = 0x9E3779B97F4A7C15
WORD = 2**64

Item = TypeVar("Item")


def mix(z: int) -> int:
    """Scramble one 64-bit word."""
    z %= WORD
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % WORD
    z = (z ^ z >> 27) * 0x94D049BB133111EB % WORD
    return z ^ z >> 31


class Generator:
    """The stream of draws that one seed gives."""

    def __init__(self, seed: int) -> None:
        self.state = seed % WORD

    def next(self) -> int:
        """One 64-bit word."""
        self.state = (self.state + GAMMA) % WORD
        return mix(self.state)

    def below(self, n: int) -> int:
        """An integer in 0 … n − 1."""
        return self.next() * int(n) >> 64

    def uniform(self) -> float:
        """A number in [0, 1)."""
        return (self.next() >> 11) * 2.0**-53

    def chance(self, p: float) -> bool:
        """True with probability `p`."""
        return self.uniform() < p

    def partial_shuffle(self, items: Iterable[Item], m: int) -> list[Item]:
        """All the items, with a uniform sample of `m` moved to the front."""
        pool = list(items)
        for i in range(m):
            j = i + self.below(len(pool) - i)
            pool[i], pool[j] = pool[j], pool[i]
        return pool

    def sample(self, items: Iterable[Item], m: int) -> list[Item]:
        """`m` of the items, without replacement."""
        return self.partial_shuffle(items, m)[:m]

    def shuffle(self, items: Iterable[Item]) -> list[Item]:
        """The items in random order."""
        pool = list(items)
        return self.sample(pool, len(pool))

    def bits(self, n: int) -> Mask:
        """`n` fair bits."""
        words = [self.next() for _ in range(0, n, 64)]
        return np.array([words[i // 64] >> i % 64 & 1 for i in range(n)], dtype=bool)

    def gap(self, p: float) -> int:
        """The number of failures before a success of probability `p`."""
        powers = [1 - p]
        for _ in range(31):
            powers.append(powers[-1] * powers[-1])
        u, survival, gap = 1 - self.uniform(), 1.0, 0
        for j in reversed(range(32)):
            if survival * powers[j] >= u:
                survival *= powers[j]
                gap += 2**j
        return gap

    def scatter(self, n: int, p: float) -> Mask:
        """`n` bits, each set with probability `p`."""
        chosen = np.zeros(n, dtype=bool)
        i = self.gap(p)
        while i < n:
            chosen[i] = True
            i += 1 + self.gap(p)
        return chosen
