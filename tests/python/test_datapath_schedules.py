"""The schedules select what the papers' equations show, and the papers' slips give wrong hashes."""

import random

import pytest

from cryptoguard import crypto
from cryptoguard.datapath import (
    FixedOperandArray,
    HybridMultiplier,
    LaneArray,
    kermani_algorithm_1,
    run,
    satoh_parallel,
    sequential,
    zhang_eq_8,
)
from cryptoguard.datapath.schedules import Select

H = random.Random(0).randbytes(16)


def blocks(count):
    return random.Random(count).randbytes(16 * count)


def exponents(program):
    return [[select.exponent for select in row] for row in program]


def test_zhang_eq_8_selections():
    program = zhang_eq_8(10, 4)
    assert exponents(program) == [[4, 4, 4, 4], [4, 4, 0, 2], [2, 1, 4, 1]]
    assert [[select.block for select in row] for row in program] == [
        [0, 1, 2, 3],
        [4, 5, 6, 7],
        [8, 9, None, None],
    ]


def test_kermani_eq_7_selections():
    lanes = list(zip(*exponents(kermani_algorithm_1(16, 8)), strict=True))
    assert (lanes[0], lanes[1], lanes[7]) == ((8, 8, 0, 0), (8, 4, 2, 1), (8, 1, 0, 0))


def test_satoh_selects_only_h_to_the_q_h_and_one():
    assert {e for row in exponents(satoh_parallel(21, 8)) for e in row} == {8, 1, 0}


@pytest.mark.parametrize("lanes", [2, 4, 8, 16])
def test_algorithm_1_needs_its_zero_blocks_in_front(lanes):
    for n in range(lanes + 1, 2 * lanes):
        data, zeros = blocks(n), bytes(16 * (-n % lanes))
        in_front = run(LaneArray(H, zeros + data, kermani_algorithm_1, lanes))
        appended = run(LaneArray(H, data + zeros, kermani_algorithm_1, lanes))
        assert in_front.digest == crypto.ghash(H, data) != appended.digest


@pytest.mark.parametrize("lanes", [2, 4, 8, 16])
def test_algorithm_1_line_7_as_printed_gives_a_wrong_hash(lanes):
    def as_printed(n, q):
        return [
            tuple(Select(block, q if exponent == 1 else exponent) for block, exponent in row)
            for row in kermani_algorithm_1(n, q)
        ]

    data = blocks(2 * lanes)
    assert run(LaneArray(H, data, as_printed, lanes)).digest != crypto.ghash(H, data)


def test_a_power_that_squaring_cannot_make_is_refused():
    array = LaneArray(H, blocks(4), lambda n, q: [tuple(Select(i, n - i) for i in range(q))], 4)
    with pytest.raises(ValueError, match=r"H\^3"):
        run(array)


@pytest.mark.parametrize("schedule", [sequential, satoh_parallel, kermani_algorithm_1, zhang_eq_8])
@pytest.mark.parametrize(
    ("n", "lanes", "reason"), [(0, 1, "1 block"), (4, 0, "power of two"), (4, 3, "power of two")]
)
def test_an_impossible_shape_is_refused(schedule, n, lanes, reason):
    with pytest.raises(ValueError, match=reason):
        schedule(n, lanes)


def test_a_wrong_number_of_lanes_is_refused():
    with pytest.raises(ValueError, match="1 lane, not 2"):
        sequential(4, 2)
    with pytest.raises(ValueError, match="1 lane, not 0"):
        FixedOperandArray(H, blocks(4), 0)


@pytest.mark.parametrize(
    "datapath",
    [lambda h, data: LaneArray(h, data, sequential), FixedOperandArray, HybridMultiplier],
)
@pytest.mark.parametrize(("h", "data"), [(H, b""), (H, bytes(17)), (H[:15], bytes(16))])
def test_partial_or_missing_blocks_are_refused(datapath, h, data):
    with pytest.raises(ValueError, match="block"):
        datapath(h, data)
