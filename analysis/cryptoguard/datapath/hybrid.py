"""Abdellatif's compact GHASH (Fig. 10): four rounds of the bit-serial Algorithm 1 in a cycle."""

from .field import BITS, from_block, from_blocks, times_x

ROUNDS_PER_CYCLE = 4


class HybridMultiplier:
    """A digit-serial multiplier whose product is added to the next block.

    Multiplexers in front of the rounds bring in a new block, so loading takes no cycle of its own.
    """

    def __init__(self, h: bytes, data: bytes) -> None:
        self._h = from_block(h)
        self._blocks = from_blocks(data)

        self.block_counter = 0
        self.bit_counter = 0
        self.operand = 0
        self.shifted_h = 0
        self.product = 0

    @property
    def result(self) -> int | None:
        return self.product if self.block_counter == len(self._blocks) else None

    def step(self) -> None:
        if self.result is not None:
            return
        if self.bit_counter == 0:
            block = self._blocks[self.block_counter]
            operand, shifted_h, product = self.product ^ block, self._h, 0
        else:
            operand, shifted_h, product = self.operand, self.shifted_h, self.product

        for _ in range(ROUNDS_PER_CYCLE):
            if operand & 1:
                product ^= shifted_h
            operand, shifted_h = operand >> 1, times_x(shifted_h)

        self.operand, self.shifted_h, self.product = operand, shifted_h, product
        carry, self.bit_counter = divmod(self.bit_counter + ROUNDS_PER_CYCLE, BITS)
        self.block_counter += carry
