"""The clocked datapaths give the fast path's hash, in the cycles that the simulator charges."""

import random

import pytest

from cryptoguard import crypto
from cryptoguard.backends.engine_model import hash_cycles
from cryptoguard.datapath import (
    FixedOperandArray,
    HybridMultiplier,
    Karatsuba,
    LaneArray,
    kermani_algorithm_1,
    run,
    satoh_parallel,
    sequential,
    zhang_eq_8,
)
from cryptoguard.datapath.field import multiply_quadratic

LANES = [1, 2, 4, 8, 16]
LENGTHS = range(1, 41)


def message(blocks):
    rng = random.Random(blocks)
    return rng.randbytes(16), rng.randbytes(16 * blocks)


def counted_cycles(datapath, blocks, *args):
    """The cycles of a run, which count only if its hash is right."""
    h, data = message(blocks)
    outcome = run(datapath(h, data, *args))
    assert outcome.digest == crypto.ghash(h, data), f"wrong hash for {blocks} blocks"
    return outcome.cycles


def counted(datapath, *args, lengths=LENGTHS):
    return {n: counted_cycles(datapath, n, *args) for n in lengths}


def charged(engine, lanes=None, lengths=LENGTHS):
    return {n: hash_cycles(engine, n, lanes) for n in lengths}


def test_sequential():
    assert counted(LaneArray, sequential) == charged("sequential")


@pytest.mark.parametrize("lanes", LANES)
def test_satoh(lanes):
    assert counted(LaneArray, satoh_parallel, lanes) == charged("satoh-8p", lanes)


@pytest.mark.parametrize("lanes", LANES)
def test_kermani(lanes):
    cycles = counted(LaneArray, kermani_algorithm_1, lanes)
    for multiplier in ["quadratic", "ko1", "ko2", "ko3", "ko4", "ko5", "ko6"]:
        assert cycles == charged(f"kermani-8p-{multiplier}", lanes)


@pytest.mark.parametrize("depth", range(1, 7))
def test_kermani_with_karatsuba_lanes(depth):
    lengths = [1, 4, 5, 8, 9, 40]
    cycles = counted(LaneArray, kermani_algorithm_1, 8, Karatsuba(depth), lengths=lengths)
    assert cycles == charged(f"kermani-8p-ko{depth}", lengths=lengths)


@pytest.mark.parametrize("lanes", LANES)
def test_zhang_meets_the_charge_unless_two_or_more_zero_blocks_let_it_finish_early(lanes):
    charge = charged("zhang-4p", lanes)
    for n, cycles in counted(LaneArray, zhang_eq_8, lanes).items():
        # The charge allows for H^(q-1), the power with the most set bits, starting in the last
        # row. With two or more zero blocks it starts a row earlier, or is not needed at all.
        if -n % lanes < 2:
            assert cycles == charge[n], n
        elif n > lanes:
            assert cycles == charge[n] - 1, n
        else:
            most_set_bits = max(exponent.bit_count() for exponent in range(1, n + 1))
            assert cycles == most_set_bits + 1 < charge[n], n


@pytest.mark.parametrize(("blocks", "cycles", "charge"), [(4, 3, 3), (5, 3, 4), (10, 4, 5)])
def test_zhang_as_built_with_four_two_step_karatsuba_lanes(blocks, cycles, charge):
    assert counted_cycles(LaneArray, blocks, zhang_eq_8, 4, Karatsuba(2)) == cycles
    assert hash_cycles("zhang-4p", blocks) == charge


@pytest.mark.parametrize("lanes", LANES)
def test_fixed_operand(lanes):
    assert counted(FixedOperandArray, lanes) == charged("keysynth-4p", lanes)


@pytest.mark.parametrize(("engine", "lanes"), [("keysynth-gcm", 1), ("keysynth-4p", 4)])
def test_fixed_operand_engines_at_their_published_width(engine, lanes):
    assert counted(FixedOperandArray, lanes) == charged(engine)


def test_satoh_at_its_published_width():
    assert counted(LaneArray, satoh_parallel, 8) == charged("satoh-8p")


def test_hybrid():
    assert counted(HybridMultiplier) == charged("compact-gcm")


@pytest.mark.parametrize("schedule", [satoh_parallel, kermani_algorithm_1, zhang_eq_8])
def test_a_lane_multiplies_at_most_once_a_cycle(schedule):
    products = []

    def multiplier(a, b):
        products.append(multiply_quadratic(a, b))
        return products[-1]

    array = LaneArray(*message(21), schedule, 8, multiplier)
    while array.result is None:
        products.clear()
        array.step()
        assert products in ([], array.lane_registers)


@pytest.mark.parametrize(
    ("datapath", "args"),
    [
        (LaneArray, [sequential]),
        (LaneArray, [kermani_algorithm_1, 4]),
        (FixedOperandArray, [4]),
        (HybridMultiplier, []),
    ],
)
def test_a_valid_result_holds_under_further_clocks(datapath, args):
    circuit = datapath(*message(5), *args)
    digest = run(circuit).digest
    circuit.step()
    again = run(circuit)
    assert (again.digest, again.cycles) == (digest, 0)


def test_a_hash_of_zero_is_still_a_valid_result():
    h, _ = message(1)
    outcome = run(LaneArray(h, bytes(64), kermani_algorithm_1, 4))
    assert (outcome.digest, outcome.cycles) == (bytes(16), 3)
