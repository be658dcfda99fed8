"""CPA and TVLA on a chip, with SCALib."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cryptoguard import crypto
from cryptoguard.studies.leakage.chip import Chip
from cryptoguard.studies.leakage.registers import SBOX, STATES, WEIGHT

T_THRESHOLD = 4.5
FEWEST_TRACES = 32
_BEFORE_LAST_ROUND = STATES - 2
#: An attack ends once it has had the whole key for so many times the traces that it needed.
_CONFIRMATION = 8


def checkpoints(budget: int) -> list[int]:
    """Eight for each doubling, so that a count of traces is right to 9%."""
    steps = math.ceil(8 * math.log2(budget / FEWEST_TRACES))
    return sorted({min(budget, round(FEWEST_TRACES * 2 ** (n / 8))) for n in range(steps + 1)})


def holds_from(traces: Sequence[int], holds: NDArray[np.bool_]) -> float:
    """The checkpoint from which something is true to the end; or infinity."""
    failures = np.flatnonzero(~holds)
    first = failures[-1] + 1 if len(failures) else 0
    return traces[first] if first < len(holds) else math.inf


class Recovery(NamedTuple):
    traces: list[int]
    #: For each checkpoint and each byte of the last round key, whether the best guess is right.
    right: NDArray[np.bool_]
    #: Of the right guesses at the end, on average.
    correlation: float

    def for_each_byte(self) -> list[float]:
        return [holds_from(self.traces, each) for each in self.right.T]

    def for_the_key(self) -> float:
        return max(self.for_each_byte())


def correlate(chip: Chip, budget: int) -> Recovery:
    """Guess each byte of the last round key from the weight of what enters the last S-box.

    The attacker knows when that is in the register, and sums the cycles that a delay may put it in.
    """
    from scalib.attacks import Cpa

    cpa = Cpa(256, Cpa.Xor, use_64bit=True)
    model = np.tile(WEIGHT[np.argsort(SBOX)].astype(float)[None, :, None], (16, 1, 1))
    wanted = np.frombuffer(crypto.round_keys(chip.key)[-1], np.uint8)
    window = slice(_BEFORE_LAST_ROUND, _BEFORE_LAST_ROUND + chip.design.delay + 1)
    found = Recovery([0], np.zeros((1, 16), bool), 0)
    for count in checkpoints(min(budget, chip.design.key_life or budget)):
        for size in chip.batches(count - found.traces[-1]):
            ciphertexts, samples = chip.record(chip.random_blocks(size))
            summed = samples[:, window].sum(axis=1, keepdims=True, dtype=np.int16)
            cpa.fit_u(summed, ciphertexts.astype(np.uint16, order="C"))
        scores = cpa.get_correlation(model)[:, :, 0]
        right = np.vstack([found.right, np.abs(scores).argmax(axis=1) == wanted])
        found = Recovery([*found.traces, count], right, scores[range(16), wanted].mean())
        if count >= _CONFIRMATION * found.for_the_key():
            break
    return found


class Assessment(NamedTuple):
    traces: list[int]
    #: The largest |t| of any sample, at each checkpoint.
    t: NDArray[np.float64]

    def detected_at(self) -> float:
        return holds_from(self.traces, self.t > T_THRESHOLD)


def assess(chip: Chip, budget: int) -> Assessment:
    """Welch's t between one fixed block and random ones, in random order.

    A sample that may hold the input or the output is left out: it would differ under any design.
    """
    from scalib.metrics import Ttest

    test, fixed = Ttest(1), chip.random_blocks(1)
    inner = slice(chip.design.delay + 1, STATES - 1)
    traces, t = checkpoints(budget), []
    for done, count in zip([0, *traces], traces, strict=False):
        for size in chip.batches(count - done):
            is_fixed = chip.chance.integers(2, size=size, dtype=np.uint16)
            _, samples = chip.record(np.where(is_fixed[:, None], fixed, chip.random_blocks(size)))
            test.fit_u(np.ascontiguousarray(samples[:, inner]), is_fixed)
        t.append(np.abs(test.get_ttest()).max())
    return Assessment(traces, np.array(t))
