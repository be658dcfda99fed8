"""The combinational parts agree with the fast path and with the papers' figures."""

import itertools
import random

import pytest

from cryptoguard import crypto
from cryptoguard.datapath import (
    Karatsuba,
    composite_field,
    composite_sbox,
    karatsuba,
    squarer,
)
from cryptoguard.datapath.field import from_block, multiply_quadratic, to_block
from cryptoguard.datapath.fixed_operand import FixedOperandMultiplier
from cryptoguard.datapath.gf2 import apply_matrix, carryless_multiply, remainder
from cryptoguard.datapath.xor_network import XorNetwork

ABDELLATIF_TABLE_4_ROUND_KEYS = [
    "000102030405060708090a0b0c0d0e0f",
    "d6aa74fdd2af72fadaa678f1d6ab76fe",
    "b692cf0b643dbdf1be9bc5006830b3fe",
    "b6ff744ed2c2c9bf6c590cbf0469bf41",
    "47f7f7bc95353e03f96c32bcfd058dfd",
    "3caaa3e8a99f9deb50f3af57adf622aa",
    "5e390f7df7a69296a7553dc10aa31f6b",
    "14f9701ae35fe28c440adf4d4ea9c026",
    "47438735a41c65b9e016baf4aebf7ad2",
    "549932d1f08557681093ed9cbe2c974e",
    "13111d7fe3944a17f307a78b4d2b30c5",
]
ABDELLATIF_TABLE_4_H = "c6a13b37878f5b826f4f8162a1c8d879"


def operand_pairs():
    rng = random.Random(0)
    edges = [0, 1, 1 << 63, 1 << 64, 1 << 127, (1 << 128) - 1]
    yield from itertools.product(edges, repeat=2)
    for _ in range(40):
        yield rng.getrandbits(128), rng.getrandbits(128)


def fast_product(a, b):
    """The hash of a single block is its product with the key."""
    return from_block(crypto.ghash(to_block(a), to_block(b)))


@pytest.mark.parametrize(
    "multiply",
    [
        pytest.param(multiply_quadratic, id="quadratic"),
        pytest.param(lambda a, b: FixedOperandMultiplier(a)(b), id="fixed-operand"),
        *(pytest.param(Karatsuba(depth), id=f"ko{depth}") for depth in range(1, 7)),
    ],
)
def test_multiplier_matches_the_fast_path(multiply):
    for a, b in operand_pairs():
        assert multiply(a, b) == fast_product(a, b)


@pytest.mark.parametrize("depth", range(1, 7))
def test_each_karatsuba_step_triples_the_multipliers_and_halves_their_width(depth, monkeypatch):
    widths = []

    def leaf(a, b):
        widths.append(max(a, b).bit_length())
        return carryless_multiply(a, b)

    monkeypatch.setattr(karatsuba, "carryless_multiply", leaf)
    Karatsuba(depth)((1 << 128) - 1, 1)
    assert (len(widths), max(widths)) == (3**depth, 128 >> depth)


@pytest.mark.parametrize("squarings", [1, 2, 3])
def test_squarer_matches_the_fast_path(squarings):
    rng = random.Random(squarings)
    for element in [1 << i for i in range(128)] + [rng.getrandbits(128) for _ in range(20)]:
        power = element
        for _ in range(squarings):
            power = fast_product(power, power)
        assert squarer(squarings).evaluate(element) == power


def test_squarer_takes_202_gates_at_depth_3():
    assert (squarer().gate_count, squarer().depth) == (202, 3)


def test_kermani_table_4_parallel_row_before_gates_are_shared():
    networks = [squarer(squarings) for squarings in (1, 2, 3)]
    assert sum(network.gate_count for network in networks) == 1986
    assert max(network.depth for network in networks) == 5


def test_sbox_matches_the_fast_path_on_every_byte():
    assert bytes(map(composite_sbox, range(256))) == crypto.sbox()


def test_the_change_of_field_preserves_products():
    t = composite_field.from_aes_field()
    # Both products are bilinear, so agreement on a basis is agreement everywhere.
    for i, j in itertools.product(range(8), repeat=2):
        product = remainder(1 << i + j, composite_field.AES_MODULUS)
        assert composite_field.multiply(t[i], t[j]) == apply_matrix(t, product)


def test_zhang_eq_3_without_the_swap_inverts_only_the_subfield():
    for a in range(1, 256):
        high, low = divmod(composite_field.inverse(a), 16)
        assert composite_field.multiply(a, high << 4 | low) == composite_field.ONE
        unswapped_inverts = composite_field.multiply(a, low << 4 | high) == composite_field.ONE
        assert unswapped_inverts == (a >> 4 == a & 15)


def test_abdellatif_table_4():
    round_keys = [bytes.fromhex(key) for key in ABDELLATIF_TABLE_4_ROUND_KEYS]
    assert crypto.round_keys(round_keys[0]) == round_keys
    assert crypto.aes_encrypt(round_keys[0], bytes(16)).hex() == ABDELLATIF_TABLE_4_H


@pytest.mark.parametrize(
    ("part", "argument", "reason"),
    [
        (Karatsuba, 0, "1 to 6"),
        (Karatsuba, 7, "1 to 6"),
        (composite_sbox, -1, "0 to 255"),
        (composite_sbox, 256, "0 to 255"),
        (squarer, 0, "at least once"),
        (XorNetwork, [1, 1], "depend on an input"),
    ],
)
def test_an_argument_out_of_range_is_refused(part, argument, reason):
    with pytest.raises(ValueError, match=reason):
        part(argument)
