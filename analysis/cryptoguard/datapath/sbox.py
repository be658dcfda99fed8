"""The AES S-box as logic over GF((2^4)^2) instead of a table (Zhang's Fig. 5)."""

from functools import cache

from .composite_field import from_aes_field, inverse, to_aes_field
from .gf2 import apply_matrix, carryless_multiply, remainder

# The affine step of FIPS 197 adds five rotations of a byte, which is a product modulo x^8 + 1.
_AFFINE_FACTOR = 0b1_1111
_AFFINE_MODULUS = 1 << 8 | 1
_AFFINE_CONSTANT = 0x63


def composite_sbox(byte: int) -> int:
    """Zhang's Eq. 1: S(X) = M * (T * X)^-1 + b."""
    if byte not in range(256):
        raise ValueError(f"the S-box takes 0 to 255, not {byte}")
    inverted = inverse(apply_matrix(from_aes_field(), byte))
    return apply_matrix(_merged_matrix(), inverted) ^ _AFFINE_CONSTANT


@cache
def _merged_matrix() -> tuple[int, ...]:
    """M: leaving the composite field and the affine step are both linear, so one matrix does."""
    return tuple(
        remainder(carryless_multiply(column, _AFFINE_FACTOR), _AFFINE_MODULUS)
        for column in to_aes_field()
    )
