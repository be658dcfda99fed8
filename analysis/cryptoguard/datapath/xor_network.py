"""A linear map over GF(2), built from two-input XOR gates."""

from collections import deque
from collections.abc import Sequence


class XorNetwork:
    """A balanced tree of gates for each output bit. Outputs share no gates.

    Wires are numbered with the inputs first, then the gates' outputs in order.
    """

    def __init__(self, columns: Sequence[int]) -> None:
        """Build the square map that sends input bit i to `columns[i]`."""
        self._width = len(columns)
        self._gates: list[tuple[int, int]] = []
        self._outputs = [
            self._add_tree([i for i, column in enumerate(columns) if column >> bit & 1])
            for bit in range(self._width)
        ]

    @property
    def gate_count(self) -> int:
        return len(self._gates)

    @property
    def depth(self) -> int:
        """The number of gates on the longest path."""
        levels = [0] * self._width
        for left, right in self._gates:
            levels.append(1 + max(levels[left], levels[right]))
        return max(levels)

    def evaluate(self, vector: int) -> int:
        wires = [vector >> i & 1 for i in range(self._width)]
        for left, right in self._gates:
            wires.append(wires[left] ^ wires[right])
        return sum(wires[wire] << bit for bit, wire in enumerate(self._outputs))

    def _add_tree(self, inputs: list[int]) -> int:
        if not inputs:
            raise ValueError("every output bit must depend on an input")
        # A queue always joins the two shallowest wires, which gives the least depth.
        pending = deque(inputs)
        while len(pending) > 1:
            self._gates.append((pending.popleft(), pending.popleft()))
            pending.append(self._width + len(self._gates) - 1)
        return pending[0]
