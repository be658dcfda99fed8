"""Polynomials and vectors over GF(2), held in integers: bit i is the coefficient of x^i."""

from collections.abc import Iterable, Sequence


def xor_all(terms: Iterable[int]) -> int:
    total = 0
    for term in terms:
        total ^= term
    return total


def apply_matrix(columns: Sequence[int], vector: int) -> int:
    """The image of `vector` under the linear map that sends bit i to `columns[i]`."""
    return xor_all(column for i, column in enumerate(columns) if vector >> i & 1)


def carryless_multiply(a: int, b: int) -> int:
    """The schoolbook product, not reduced."""
    product = 0
    while b:
        lowest_term = b & -b
        product ^= a * lowest_term
        b ^= lowest_term
    return product


def remainder(polynomial: int, modulus: int) -> int:
    while (excess := polynomial.bit_length() - modulus.bit_length()) >= 0:
        polynomial ^= modulus << excess
    return polynomial
