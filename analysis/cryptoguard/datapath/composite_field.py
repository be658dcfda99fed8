"""GF((2^4)^2) in a normal basis, and its isomorphism with the field of AES.

GF(2^4) is taken modulo x^4 + x + 1. With Y a root of u^2 + u + NU, a byte stands for
high * Y^16 + low * Y, where high and low are its nibbles.
"""

from functools import cache

from .gf2 import apply_matrix, carryless_multiply, remainder

AES_MODULUS = 0b1_0001_1011
#: Each byte times x in AES's own field, as MixColumns needs it.
AES_TIMES_X = bytes(remainder(each << 1, AES_MODULUS) for each in range(256))
NIBBLE_MODULUS = 0b1_0011

# The two roots of u^2 + u + NU sum to 1.
ONE = 0x11


def nibble_multiply(a: int, b: int) -> int:
    return remainder(carryless_multiply(a, b), NIBBLE_MODULUS)


def nibble_inverse(a: int) -> int:
    """a^14, which is the inverse, and which sends 0 to 0 as the S-box requires."""
    a2 = nibble_multiply(a, a)
    a4 = nibble_multiply(a2, a2)
    a8 = nibble_multiply(a4, a4)
    return nibble_multiply(nibble_multiply(a8, a4), a2)


# u^2 + u + NU is irreducible when it has no root in GF(2^4).
NU = min(set(range(16)) - {nibble_multiply(u, u) ^ u for u in range(16)})


def multiply(a: int, b: int) -> int:
    (a_high, a_low), (b_high, b_low) = divmod(a, 16), divmod(b, 16)
    shared = nibble_multiply(NU, nibble_multiply(a_high ^ a_low, b_high ^ b_low))
    high = nibble_multiply(a_high, b_high) ^ shared
    low = nibble_multiply(a_low, b_low) ^ shared
    return high << 4 | low


def inverse(a: int) -> int:
    """The conjugate over the norm (Mozaffari-Kermani's Section 2.1.2, normal basis).

    Conjugation swaps the nibbles. Zhang's Eq. 3 leaves that swap out.
    """
    high, low = divmod(a, 16)
    norm = nibble_multiply(high, low) ^ nibble_multiply(NU, nibble_multiply(high ^ low, high ^ low))
    scale = nibble_inverse(norm)
    return nibble_multiply(scale, low) << 4 | nibble_multiply(scale, high)


@cache
def from_aes_field() -> tuple[int, ...]:
    """The columns of the matrix T in Zhang's Eq. 1.

    Sending x to any root of the AES modulus preserves sums and products. There are eight roots,
    and this takes the smallest, not the one that needs the fewest gates.
    """
    root = next(a for a in range(256) if apply_matrix(_powers(a, 9), AES_MODULUS) == 0)
    return _powers(root, 8)


@cache
def to_aes_field() -> tuple[int, ...]:
    """The columns of the inverse of T."""
    preimage = {apply_matrix(from_aes_field(), byte): byte for byte in range(256)}
    return tuple(preimage[1 << bit] for bit in range(8))


def _powers(a: int, count: int) -> tuple[int, ...]:
    powers = [ONE]
    while len(powers) < count:
        powers.append(multiply(powers[-1], a))
    return tuple(powers)
