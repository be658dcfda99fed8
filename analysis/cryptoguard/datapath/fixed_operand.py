"""Abdellatif's key-synthesized GHASH (Eq. 5, Fig. 18), whose multipliers have H built in."""

from .field import BITS, from_block, from_blocks, times_x
from .gf2 import apply_matrix, xor_all
from .schedules import rows_with_zeros_in_front


class FixedOperandMultiplier:
    """Multiplication by a constant, as a table of 128 vectors (Algorithms 2 and 3)."""

    def __init__(self, operand: int) -> None:
        self.table = [operand]
        while len(self.table) < BITS:
            self.table.append(times_x(self.table[-1]))

    def __call__(self, element: int) -> int:
        return apply_matrix(self.table, element)


class FixedOperandArray:
    """Multipliers for H^q down to H, whose summed outputs feed back into the first of them.

    Every power has a multiplier of its own, so nothing is owed after the last row. The sum lies
    inside the feedback loop: it lengthens the cycle instead of adding one. The operands cannot
    shift to suit a short last row, so zero blocks go in front.
    """

    def __init__(self, h: bytes, data: bytes, lanes: int = 1) -> None:
        if lanes < 1:
            raise ValueError(f"the array needs at least 1 lane, not {lanes}")
        self._blocks = from_blocks(data)
        self._rows = rows_with_zeros_in_front(len(self._blocks), lanes)
        self._multipliers = _synthesize(from_block(h), lanes)

        self.row_counter = 0
        self.accumulator = 0

    @property
    def result(self) -> int | None:
        return self.accumulator if self.row_counter == len(self._rows) else None

    def step(self) -> None:
        if self.result is not None:
            return
        inputs = [0 if i is None else self._blocks[i] for i in self._rows[self.row_counter]]
        inputs[0] ^= self.accumulator
        self.accumulator = xor_all(
            multiply(element) for multiply, element in zip(self._multipliers, inputs, strict=True)
        )
        self.row_counter += 1


def _synthesize(h: int, lanes: int) -> list[FixedOperandMultiplier]:
    times_h = FixedOperandMultiplier(h)
    ascending, power = [times_h], h
    while len(ascending) < lanes:
        power = times_h(power)
        ascending.append(FixedOperandMultiplier(power))
    return ascending[::-1]
