"""Each algorithm of the guest, with what another library makes of a request."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import cache
from random import Random
from typing import Any, NamedTuple

from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

RSA_BYTES = 128
_PUBLIC_EXPONENT = 65537
#: Bytes in a block, by the engine that takes it.
BLOCKS = {"aes": 16, "des": 8, "rsa": RSA_BYTES, "sha": 64}


class Request(NamedTuple):
    key: bytes
    iv: bytes
    aad: bytes
    text: bytes


class Algorithm(NamedTuple):
    name: str
    engine: str
    #: Zhou et al. 2017, Figs. 2 to 4: an FPGA over the ARM core beside it.
    published: float

    @property
    def block(self) -> int:
        return BLOCKS[self.engine]

    @property
    def family(self) -> str:
        return self.name.partition("-")[0]

    @property
    def decrypts(self) -> bool:
        return self.name.endswith("decrypt")


ALGORITHMS = {
    each.name: each
    for each in (
        Algorithm("aes-encrypt", "aes", 18.8),
        Algorithm("aes-decrypt", "aes", 116.6),
        Algorithm("cbc-encrypt", "aes", 6.3),
        Algorithm("cbc-decrypt", "aes", 38.6),
        Algorithm("gcm-encrypt", "aes", 1.1),
        Algorithm("des-encrypt", "des", 1.9),
        Algorithm("des-decrypt", "des", 1.6),
        Algorithm("rsa-encrypt", "rsa", 71.2),
        Algorithm("rsa-decrypt", "rsa", 2983.1),
        Algorithm("sha-256", "sha", 6.6),
    )
}


def rsa_key(modulus: int, exponent: int) -> bytes:
    """With the constant that takes a number into Montgomery's form."""
    numbers = modulus, exponent, pow(2, 16 * RSA_BYTES, modulus)
    return b"".join(each.to_bytes(RSA_BYTES) for each in numbers)


def rsa_numbers(data: bytes) -> list[int]:
    return [int.from_bytes(data[at : at + RSA_BYTES]) for at in range(0, len(data), RSA_BYTES)]


@cache
def _rsa_pair() -> tuple[bytes, bytes]:
    """A library's key would differ each time, and with it the cycles."""
    chance = Random(0)

    def prime() -> int:
        while True:
            number = chance.getrandbits(512) | 3 << 510 | 1
            if pow(2, number - 1, number) == 1 and (number - 1) % _PUBLIC_EXPONENT:
                return number

    p, q = prime(), prime()
    private = pow(_PUBLIC_EXPONENT, -1, (p - 1) * (q - 1))
    return rsa_key(p * q, _PUBLIC_EXPONENT), rsa_key(p * q, private)


def random_request(algorithm: Algorithm, size: int) -> Request:
    chance = Random(0)
    key, iv, text = chance.randbytes(algorithm.block), chance.randbytes(16), chance.randbytes(size)
    if algorithm.engine == "rsa":
        key = _rsa_pair()[algorithm.decrypts]
        text = b"".join((each >> 1).to_bytes(RSA_BYTES) for each in rsa_numbers(text))
    return Request(key, iv[:12] if algorithm.name == "gcm-encrypt" else iv, b"", text)


def _rsa(request: Request) -> bytes:
    modulus, exponent, _ = rsa_numbers(request.key)
    powers = (pow(each, exponent, modulus) for each in rsa_numbers(request.text))
    return b"".join(each.to_bytes(RSA_BYTES) for each in powers)


def expected(algorithm: Algorithm, request: Request) -> bytes:
    key, iv, aad, text = request

    def through(cipher: Cipher[Any]) -> bytes:
        return (cipher.decryptor() if algorithm.decrypts else cipher.encryptor()).update(text)

    references: dict[str, Callable[[], bytes]] = {
        "aes": lambda: through(Cipher(algorithms.AES(key), modes.ECB())),
        "cbc": lambda: through(Cipher(algorithms.AES(key), modes.CBC(iv))),
        "gcm": lambda: AESGCM(key).encrypt(iv, text, aad),
        "des": lambda: through(Cipher(TripleDES(3 * key), modes.ECB())),
        "rsa": lambda: _rsa(request),
        "sha": lambda: hashlib.sha256(text).digest(),
    }
    return references[algorithm.family]()
