"""GHASH's field, GF(2^128), and the encoding of its elements as blocks."""

from collections.abc import Callable

from .gf2 import carryless_multiply, remainder

BITS = 128
BLOCK_BYTES = BITS // 8
MODULUS = 1 << 128 | 1 << 7 | 1 << 2 | 1 << 1 | 1

Multiplier = Callable[[int, int], int]
"""A combinational multiplier: two field elements in, their reduced product out."""


def multiply_quadratic(a: int, b: int) -> int:
    """The bit-parallel multiplier that forms all 128 x 128 partial products."""
    return remainder(carryless_multiply(a, b), MODULUS)


def times_x(element: int) -> int:
    """The shift and conditional reduction in each round of Abdellatif's Algorithm 1."""
    return remainder(element << 1, MODULUS)


def from_block(block: bytes) -> int:
    if len(block) != BLOCK_BYTES:
        raise ValueError(f"a block has {BLOCK_BYTES} bytes, not {len(block)}")
    return _reflect(int.from_bytes(block, "big"))


def to_block(element: int) -> bytes:
    return _reflect(element).to_bytes(BLOCK_BYTES, "big")


def from_blocks(data: bytes) -> list[int]:
    if not data or len(data) % BLOCK_BYTES:
        raise ValueError(f"expected one or more {BLOCK_BYTES}-byte blocks, got {len(data)} bytes")
    return [from_block(data[i : i + BLOCK_BYTES]) for i in range(0, len(data), BLOCK_BYTES)]


def _reflect(value: int) -> int:
    # GCM puts the coefficient of x^0 in the most significant bit of the first byte.
    return int(f"{value:0{BITS}b}"[::-1], 2)
