"""The array of adder-multipliers in Mozaffari-Kermani's Fig. 3 and Zhang's Fig. 7."""

from .field import Multiplier, from_block, from_blocks, multiply_quadratic
from .gf2 import xor_all
from .schedules import Schedule, Select
from .squarer import squarer


class LaneArray:
    """Lanes that each latch (register + block) * power, and an XOR tree that sums them.

    The tree has a register of its own, which keeps it off the multipliers' critical path and
    costs a cycle. A single lane has no tree: its register is the result.
    """

    def __init__(
        self,
        h: bytes,
        data: bytes,
        schedule: Schedule,
        lanes: int = 1,
        multiplier: Multiplier = multiply_quadratic,
    ) -> None:
        self._blocks = from_blocks(data)
        self._program = schedule(len(self._blocks), lanes)
        self._powers = _subkey_powers(from_block(h), lanes)
        self._multiply = multiplier

        self.program_counter = 0
        self.lane_registers = [0] * lanes
        self.sum_register = 0
        self.sum_valid = False

    @property
    def result(self) -> int | None:
        if len(self.lane_registers) == 1:
            return self.lane_registers[0] if self._lanes_done else None
        return self.sum_register if self.sum_valid else None

    def step(self) -> None:
        # The tree sees the lanes as they were before this edge, so it latches first.
        self.sum_register = xor_all(self.lane_registers)
        self.sum_valid = self._lanes_done
        if self._lanes_done:
            return
        selects = self._program[self.program_counter]
        self.lane_registers = [
            self._lane_output(register, select)
            for register, select in zip(self.lane_registers, selects, strict=True)
        ]
        self.program_counter += 1

    @property
    def _lanes_done(self) -> bool:
        return self.program_counter == len(self._program)

    def _lane_output(self, register: int, select: Select) -> int:
        if select.exponent not in self._powers:
            raise ValueError(
                f"the schedule selects H^{select.exponent}, "
                f"but the multiplexer has only the exponents {list(self._powers)}"
            )
        block = 0 if select.block is None else self._blocks[select.block]
        return self._multiply(register ^ block, self._powers[select.exponent])


def _subkey_powers(h: int, lanes: int) -> dict[int, int]:
    """1 and each H^(2^j) up to H^lanes, by exponent: the cascade of Mozaffari-Kermani's Fig. 5a.

    They change only with the key, so they are not part of a message's latency.
    """
    powers = {0: 1, 1: h}
    exponent = 1
    while exponent < lanes:
        powers[2 * exponent] = squarer().evaluate(powers[exponent])
        exponent *= 2
    return powers
