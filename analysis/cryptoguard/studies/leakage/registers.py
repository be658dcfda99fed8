"""AES-128 on many blocks at once, keeping what its state register holds."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from cryptoguard import crypto
from cryptoguard.datapath.composite_field import AES_TIMES_X

Bytes = NDArray[np.uint8]

#: The register after the first key, and after each round.
STATES = 11
SBOX = np.frombuffer(crypto.sbox(), np.uint8)
WEIGHT = np.array([each.bit_count() for each in range(256)], np.uint8)
_TIMES_X = np.frombuffer(AES_TIMES_X, np.uint8)
_SHIFT_ROWS = [(at + 4 * (at % 4)) % 16 for at in range(16)]
_NEXT_IN_COLUMN = [at - at % 4 + (at + 1) % 4 for at in range(16)]


def _mix_columns(state: Bytes) -> Bytes:
    below = state[_NEXT_IN_COLUMN]
    pairs = state ^ below
    mixed: Bytes = _TIMES_X[pairs] ^ below ^ pairs[_NEXT_IN_COLUMN][_NEXT_IN_COLUMN]
    return mixed


def encrypt(key: bytes, blocks: Bytes) -> tuple[Bytes, Bytes]:
    """Each block's ciphertext, and the Hamming weight of each of its states."""
    state, weights = np.ascontiguousarray(blocks.T), []
    for number, round_key in enumerate(crypto.round_keys(key)):
        if number:
            state = SBOX[state[_SHIFT_ROWS]]
        if 0 < number < STATES - 1:
            state = _mix_columns(state)
        state = state ^ np.frombuffer(round_key, np.uint8)[:, None]
        weights.append(WEIGHT[state].sum(axis=0, dtype=np.uint8))
    return state.T, np.stack(weights, axis=1)
