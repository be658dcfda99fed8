"""Abdellatif's 32-bit AES (Fig. 8): four S-boxes and one MixColumn, shared by key and data."""

from __future__ import annotations

from cryptoguard import crypto
from cryptoguard.datapath.composite_field import AES_TIMES_X
from cryptoguard.datapath.field import from_block

ROUNDS = 10
_SBOX = crypto.sbox()


def _word(column: bytes) -> int:
    return int.from_bytes(column)


def _mix_column(column: bytes) -> bytes:
    a, b, c, d = column
    return bytes(
        AES_TIMES_X[x ^ y] ^ x ^ a ^ b ^ c ^ d for x, y in ((a, b), (b, c), (c, d), (d, a))
    )


class NarrowAes:
    """In each round, one cycle makes the round's key, and each of the next four makes a column."""

    def __init__(self, key: bytes, block: bytes) -> None:
        self.key = [_word(key[at : at + 4]) for at in range(0, 16, 4)]
        self.state = block
        self.round = 0
        self.round_constant = 1
        #: The columns of the next state; or None, until the round's key is made.
        self.columns: bytes | None = None

    @property
    def result(self) -> int | None:
        return from_block(self.state) if self.round > ROUNDS else None

    def _next_key(self) -> None:
        last = self.key[3].to_bytes(4)
        word = _word((last[1:] + last[:1]).translate(_SBOX)) ^ self.round_constant << 24
        for index in range(4):
            word = self.key[index] = self.key[index] ^ word
        self.round_constant = AES_TIMES_X[self.round_constant]

    def _column(self, index: int) -> bytes:
        column = self.state[4 * index : 4 * index + 4]
        if self.round:
            # ShiftRows is only wiring: a column takes a diagonal.
            column = (2 * self.state)[4 * index : 4 * index + 16 : 5].translate(_SBOX)
        if 0 < self.round < ROUNDS:
            column = _mix_column(column)
        return (_word(column) ^ self.key[index]).to_bytes(4)

    def step(self) -> None:
        if self.columns is None:
            if self.round:
                self._next_key()
            self.columns = b""
            return
        self.columns += self._column(len(self.columns) // 4)
        if len(self.columns) == 16:
            self.state, self.columns, self.round = self.columns, None, self.round + 1
