"""Powers H^(2^j) without a multiplier (Mozaffari-Kermani's Section 4.2)."""

from functools import cache

from .field import BITS, MODULUS
from .gf2 import apply_matrix, remainder
from .xor_network import XorNetwork


@cache
def squarer(squarings: int = 1) -> XorNetwork:
    """The network of Lemma 2, which raises its input to the power 2^squarings.

    Cross terms cancel in characteristic 2, so squaring is linear: it sends x^i to x^(2i).
    """
    if squarings < 1:
        raise ValueError(f"a squarer squares at least once, not {squarings} times")
    columns = [1 << i for i in range(BITS)]
    squares = [remainder(1 << 2 * i, MODULUS) for i in range(BITS)]
    for _ in range(squarings):
        columns = [apply_matrix(squares, column) for column in columns]
    return XorNetwork(columns)
