"""The Karatsuba-Ofman multiplier: KO1 to KO6 in Mozaffari-Kermani's Table 5, KO2 in Zhang."""

from dataclasses import dataclass

from .field import BITS, MODULUS
from .gf2 import carryless_multiply, remainder

DEPTHS = range(1, 7)


@dataclass(frozen=True)
class Karatsuba:
    """Halves its operands `depth` times, down to 3^depth schoolbook multipliers."""

    depth: int

    def __post_init__(self) -> None:
        if self.depth not in DEPTHS:
            raise ValueError(f"the depth must be {DEPTHS[0]} to {DEPTHS[-1]}, not {self.depth}")

    def __call__(self, a: int, b: int) -> int:
        return remainder(_zhang_eq_5(a, b, BITS, self.depth), MODULUS)


def _zhang_eq_5(a: int, b: int, bits: int, depth: int) -> int:
    """The unreduced product, from three products of half the width instead of four."""
    if depth == 0:
        return carryless_multiply(a, b)
    half = bits // 2
    a_high, a_low = divmod(a, 1 << half)
    b_high, b_low = divmod(b, 1 << half)
    high = _zhang_eq_5(a_high, b_high, half, depth - 1)
    low = _zhang_eq_5(a_low, b_low, half, depth - 1)
    mixed = _zhang_eq_5(a_high ^ a_low, b_high ^ b_low, half, depth - 1)
    return (high << bits) ^ ((high ^ mixed ^ low) << half) ^ low
