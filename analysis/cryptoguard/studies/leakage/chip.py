"""A chip whose power is the Hamming weight of its cores' registers, plus Gaussian noise."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cryptoguard.studies.leakage.registers import STATES, Bytes, encrypt
from cryptoguard.support.native import core

#: Of the weight of 128 random bits.
MEAN, VARIANCE = 64, 32
#: The oscilloscope's steps in one standard deviation of a sample.
_STEPS = 256
_BATCH = 1 << 14

Samples = NDArray[np.int16]


class Design(NamedTuple):
    name: str
    #: Those that draw power. The attacker sees the blocks of the first alone.
    cores: int
    #: Each core starts each block from 0 to so many cycles late.
    delay: int = 0
    #: Traces under one key, after which the next is adjusted. With 0, it never changes.
    key_life: int = 0


def updates(chance: np.random.Generator, adjusted: bool) -> Iterator[bytes]:
    """Random keys, one after another."""
    before_last, last = b"", chance.bytes(16)
    while True:
        key = chance.bytes(16)
        before_last, last = (
            last,
            bytes(core.adjust_key(key, last, before_last)) if adjusted else key,
        )
        yield last


def repeated_patterns(keys: list[bytes]) -> tuple[int, int]:
    """How often a key has the weight of the last, and how often the same distance from it."""
    numbers = [int.from_bytes(each) for each in keys]
    weights = [each.bit_count() for each in numbers]
    distances = [(a ^ b).bit_count() for a, b in itertools.pairwise(numbers)]
    first, second = (sum(a == b for a, b in itertools.pairwise(x)) for x in (weights, distances))
    return first, second


class Chip:
    def __init__(self, design: Design, noise: float, chance: np.random.Generator) -> None:
        self.design, self.noise, self.chance = design, noise, chance
        self._keys = updates(chance, adjusted=bool(design.key_life))
        self.key, self._used = next(self._keys), 0

    def random_blocks(self, count: int) -> Bytes:
        return self.chance.integers(256, size=(count, 16), dtype=np.uint8)

    def batches(self, count: int) -> Iterator[int]:
        """Sizes for `record` that add up to the count. Between them, the key may change."""
        life = self.design.key_life
        while count:
            if life and self._used == life:
                self.key, self._used = next(self._keys), 0
            size = min(count, _BATCH, life - self._used if life else count)
            count, self._used = count - size, self._used + size
            yield size

    def record(self, blocks: Bytes) -> tuple[Bytes, Samples]:
        """The first core's ciphertexts, and a trace for each, with one sample in a cycle."""
        count, delay = len(blocks), self.design.delay
        ciphertexts, weights = encrypt(self.key, blocks)
        power = self.chance.normal(0, self.noise, (count, STATES + delay))
        for index in range(self.design.cores):
            if index:
                _, weights = encrypt(self.key, self.random_blocks(count))
            cycles = self.chance.integers(delay + 1, size=(count, 1)) + np.arange(STATES)
            # An idle core draws the mean, so that a trace does not show when it started.
            power[np.arange(count)[:, None], cycles] += weights.astype(float) - MEAN
        gain = _STEPS / math.sqrt(VARIANCE * self.design.cores + self.noise**2)
        return ciphertexts, np.rint(gain * power).astype(np.int16)
