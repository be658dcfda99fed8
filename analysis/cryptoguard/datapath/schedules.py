"""Controllers for the lane array: what each lane's two multiplexers select in each cycle.

GHASH weights block i of n (counted from 0) by H^(n - i). With q lanes, each takes every q-th
block and multiplies by H^q between them. After its last block a lane still owes a factor between
H and H^q. The schedules differ in how they pay it, and in where they put the zero blocks.
"""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple


class Select(NamedTuple):
    """One lane's multiplexer settings for one cycle."""

    block: int | None
    """The index of the message block to add, or None for a zero block."""

    exponent: int
    """The power of H to multiply by. With 0, the lane keeps its value."""


Program = list[tuple[Select, ...]]
"""The controller's output: a row for each cycle, with an entry for each lane."""

Schedule = Callable[[int, int], Program]
"""Builds the program for a number of blocks and a number of lanes."""


def sequential(blocks: int, lanes: int = 1) -> Program:
    """Horner's rule on one multiplier (Abdellatif's Eq. 4, Zhang's Eq. 6)."""
    _check_shape(blocks, lanes)
    if lanes != 1:
        raise ValueError(f"the sequential schedule has 1 lane, not {lanes}")
    return [(Select(block, 1),) for block in range(blocks)]


def satoh_parallel(blocks: int, lanes: int) -> Program:
    """The baseline of Mozaffari-Kermani's Table 3, which has only H^q, H and 1 to select.

    That paper gives the latency, and says that the design multiplies by H repeatedly. This
    schedule is a reconstruction from those two facts.
    """
    return _zeros_in_front(blocks, lanes, lambda owed: [owed] if owed == lanes else [1] * owed)


def kermani_algorithm_1(blocks: int, lanes: int) -> Program:
    """Mozaffari-Kermani's Algorithm 1: a lane pays one set bit of its exponent in each cycle.

    Line 7 as printed raises its last factor to a*q, where a is the exponent's lowest bit. That
    bit has weight 1, and the paper's own Eq. 7 has no such q, so it is dropped here.
    """
    return _zeros_in_front(blocks, lanes, _binary_terms)


def zhang_eq_8(blocks: int, lanes: int) -> Program:
    """Zhang's Eq. 8, which is given for 10 blocks on 4 lanes, extended to any shape.

    Zero blocks go at the end, so the factor that a lane owes depends on the message length. A
    lane without a block in the last row starts paying a cycle early, which can finish the hash
    sooner than Algorithm 1 does.
    """
    _check_shape(blocks, lanes)
    columns = [range(lane, blocks, lanes) for lane in range(lanes)]
    debts = [_binary_terms(blocks - column[-1]) if column else [] for column in columns]
    busy = [len(column) - 1 + len(debt) for column, debt in zip(columns, debts, strict=True)]
    # Eq. 8 has a lane with cycles to spare select 1 first, so that all lanes end together.
    return _rows(
        [
            _lane(column, lanes, [0] * (max(busy) - cycles) + debt) if column else []
            for column, debt, cycles in zip(columns, debts, busy, strict=True)
        ]
    )


def rows_with_zeros_in_front(blocks: int, lanes: int) -> list[list[int | None]]:
    """Block indices in rows of `lanes`. Leading zero blocks (None) leave a hash unchanged."""
    padded: list[int | None] = [None] * (-blocks % lanes)
    padded.extend(range(blocks))
    return [padded[i : i + lanes] for i in range(0, len(padded), lanes)]


def _zeros_in_front(blocks: int, lanes: int, pay: Callable[[int], list[int]]) -> Program:
    """Lane i always owes H^(q - i) here, and `pay` splits that exponent over cycles."""
    _check_shape(blocks, lanes)
    columns = zip(*rows_with_zeros_in_front(blocks, lanes), strict=True)
    return _rows([_lane(column, lanes, pay(lanes - i)) for i, column in enumerate(columns)])


def _lane(column: Sequence[int | None], stride: int, closing: list[int]) -> list[Select]:
    """One lane's cycles. Its first closing exponent shares a cycle with its last block."""
    return [
        *(Select(block, stride) for block in column[:-1]),
        Select(column[-1], closing[0]),
        *(Select(None, exponent) for exponent in closing[1:]),
    ]


def _rows(lanes: list[list[Select]]) -> Program:
    """Run the lanes side by side. One that has finished holds its value for the others."""
    return list(zip_longest(*lanes, fillvalue=Select(None, 0)))


def _binary_terms(exponent: int) -> list[int]:
    """The powers of two that sum to `exponent`, largest first."""
    return [1 << bit for bit in reversed(range(exponent.bit_length())) if exponent >> bit & 1]


def _check_shape(blocks: int, lanes: int) -> None:
    if blocks < 1:
        raise ValueError(f"a schedule needs at least 1 block, not {blocks}")
    if lanes < 1 or lanes.bit_count() != 1:
        raise ValueError(f"the number of lanes must be a power of two, not {lanes}")
