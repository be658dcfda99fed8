"""The compact GCM and CCM engines (Abdellatif's Figs. 9 and 11), which decrypt a stream.

Each holds one block, which the stream replaces at once when the engine is done with it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

from cryptoguard import crypto
from cryptoguard.datapath import HybridMultiplier, Outcome, run
from cryptoguard.studies.boot.image import BLOCK
from cryptoguard.studies.boot.narrow_aes import NarrowAes


def _xor(data: bytes, pad: bytes) -> bytes:
    """As long as the data."""
    return (int.from_bytes(data) ^ int.from_bytes(pad[: len(data)])).to_bytes(len(data))


def _blocks(data: bytes) -> list[bytes]:
    return [data[at : at + BLOCK] for at in range(0, len(data), BLOCK)]


class Engine(ABC):
    """Unless it is `stepped`, the simulator's core does the arithmetic, and no cycle is counted."""

    mode: str

    def __init__(self, key: bytes, stepped: bool = True) -> None:
        self._key, self._stepped = key, stepped
        self.cycles = 0

    def _aes(self, block: bytes) -> bytes:
        if not self._stepped:
            return crypto.aes_encrypt(self._key, block)
        outcome = run(NarrowAes(self._key, block))
        self.cycles += outcome.cycles
        return outcome.digest

    @abstractmethod
    def start(self, nonce: bytes, header: bytes, length: int) -> None: ...

    @abstractmethod
    def decrypt(self, block: bytes) -> bytes:
        """Only the last may be short."""

    @abstractmethod
    def finish(self) -> bytes:
        """The tag."""


class CompactGcm(Engine):
    """The multiplier hashes a block while AES makes its pad."""

    mode = "gcm"

    def start(self, nonce: bytes, header: bytes, length: int) -> None:
        self._nonce, self._counter = nonce, 1
        self._lengths = (8 * len(header)).to_bytes(8) + (8 * length).to_bytes(8)
        self._h, self._sum, self._multiplier_free = self._aes(bytes(BLOCK)), bytes(BLOCK), 0
        for block in _blocks(header):
            self._hash(block)

    def _hash(self, block: bytes) -> int:
        """Returns the cycle in which the multiplier takes the block."""
        operand = _xor(block.ljust(BLOCK, b"\0"), self._sum)
        if self._stepped:
            product = run(HybridMultiplier(self._h, operand))
        else:
            product = Outcome(crypto.ghash(self._h, operand), 0)
        taken = max(self.cycles, self._multiplier_free)
        self._sum, self._multiplier_free = product.digest, taken + product.cycles
        return taken

    def decrypt(self, block: bytes) -> bytes:
        taken = self._hash(block)
        self._counter += 1
        pad = self._aes(self._nonce + self._counter.to_bytes(4))
        self.cycles = max(self.cycles, taken)
        return _xor(block, pad)

    def finish(self) -> bytes:
        self._hash(self._lengths)
        mask = self._aes(self._nonce + (1).to_bytes(4))
        self.cycles = max(self.cycles, self._multiplier_free)
        return _xor(self._sum, mask)


class CompactCcm(Engine):
    """One AES makes each block's pad, and then takes the plaintext into the CBC-MAC."""

    mode = "ccm"
    #: NIST SP 800-38C's flags: three bytes of length; and a header, with a tag of 16 bytes.
    _COUNTER_FLAGS, _FIRST_FLAGS = b"\x02", b"\x7a"

    def start(self, nonce: bytes, header: bytes, length: int) -> None:
        self._nonce, self._counter = nonce, 0
        self._mac = self._aes(self._FIRST_FLAGS + nonce + length.to_bytes(3))
        for block in _blocks(len(header).to_bytes(2) + header):
            self._chain(block)

    def _chain(self, block: bytes) -> None:
        self._mac = self._aes(_xor(block.ljust(BLOCK, b"\0"), self._mac))

    def _pad(self, counter: int) -> bytes:
        return self._aes(self._COUNTER_FLAGS + self._nonce + counter.to_bytes(3))

    def decrypt(self, block: bytes) -> bytes:
        self._counter += 1
        plaintext = _xor(block, self._pad(self._counter))
        self._chain(plaintext)
        return plaintext

    def finish(self) -> bytes:
        return _xor(self._mac, self._pad(0))


#: By the preset that has each one's clock.
ENGINES: dict[str, type[Engine]] = {"compact-gcm": CompactGcm, "compact-ccm": CompactCcm}
