"""The core's cryptography. It is for simulation: do not guard real secrets with it.

With ``portable=True`` a function keeps off AES-NI and PCLMUL.
"""

from __future__ import annotations

import hmac

from cryptoguard.support.errors import CryptoGuardError
from cryptoguard.support.native import core


class InvalidTag(CryptoGuardError, ValueError):
    """The message is not authentic."""


def _bytes(*values: bytes | None) -> list[bytes]:
    # A memoryview refuses text and integers, which bytes() would take.
    return [b"" if value is None else memoryview(value).tobytes() for value in values]


def _verified(plaintext: bytes, computed: bytes, tag: bytes) -> bytes:
    if not hmac.compare_digest(computed, tag):
        raise InvalidTag("the tag does not match")
    return plaintext


def gcm_encrypt(
    key: bytes, iv: bytes, plaintext: bytes, aad: bytes | None = b"", *, portable: bool = False
) -> tuple[bytes, bytes]:
    """Returns the ciphertext and its 16-byte tag."""
    ciphertext, tag = core.gcm(True, *_bytes(key, iv, plaintext, aad), portable)
    return ciphertext, tag


def gcm_decrypt(
    key: bytes,
    iv: bytes,
    ciphertext: bytes,
    tag: bytes,
    aad: bytes | None = b"",
    *,
    portable: bool = False,
) -> bytes:
    """Returns the plaintext, or raises InvalidTag. A tag has 4, 8 or 12 to 16 bytes."""
    if len(tag) not in (4, 8, 12, 13, 14, 15, 16):
        raise InvalidTag(f"a GCM tag has 4, 8 or 12 to 16 bytes, not {len(tag)}")
    plaintext, computed = core.gcm(False, *_bytes(key, iv, ciphertext, aad), portable)
    return _verified(plaintext, computed[: len(tag)], tag)


def ccm_encrypt(
    key: bytes,
    nonce: bytes,
    plaintext: bytes,
    aad: bytes | None = b"",
    tag_bytes: int = 16,
    *,
    portable: bool = False,
) -> tuple[bytes, bytes]:
    """Returns the ciphertext and its tag."""
    ciphertext, tag = core.ccm(True, *_bytes(key, nonce, plaintext, aad), tag_bytes, portable)
    return ciphertext, tag


def ccm_decrypt(
    key: bytes,
    nonce: bytes,
    ciphertext: bytes,
    tag: bytes,
    aad: bytes | None = b"",
    *,
    portable: bool = False,
) -> bytes:
    """Returns the plaintext, or raises InvalidTag."""
    plaintext, computed = core.ccm(False, *_bytes(key, nonce, ciphertext, aad), len(tag), portable)
    return _verified(plaintext, computed, tag)


def _xts(encrypt: bool, key: bytes, tweak: bytes, data: bytes, portable: bool) -> bytes:
    if len(key) not in (32, 48, 64):
        raise ValueError(f"an XTS key is two AES keys, so not {len(key)} bytes")
    half = len(key) // 2
    return bytes(core.xts(encrypt, *_bytes(key[:half], key[half:], tweak, data), portable))


def xts_encrypt(key: bytes, tweak: bytes, plaintext: bytes, *, portable: bool = False) -> bytes:
    """The key is the data key and then the tweak key. The data is whole blocks."""
    return _xts(True, key, tweak, plaintext, portable)


def xts_decrypt(key: bytes, tweak: bytes, ciphertext: bytes, *, portable: bool = False) -> bytes:
    return _xts(False, key, tweak, ciphertext, portable)


def ascon_encrypt(
    key: bytes, nonce: bytes, plaintext: bytes, aad: bytes | None = b""
) -> tuple[bytes, bytes]:
    """Ascon-AEAD128 of NIST SP 800-232. Returns the ciphertext and its 16-byte tag."""
    ciphertext, tag = core.ascon(True, *_bytes(key, nonce, plaintext, aad))
    return ciphertext, tag


def ascon_decrypt(
    key: bytes, nonce: bytes, ciphertext: bytes, tag: bytes, aad: bytes | None = b""
) -> bytes:
    """Returns the plaintext, or raises InvalidTag. The tag has all its 16 bytes."""
    plaintext, computed = core.ascon(False, *_bytes(key, nonce, ciphertext, aad))
    return _verified(plaintext, computed, tag)


def prince_encrypt(key: bytes, block: bytes) -> bytes:
    """The key is k0 and then k1. They and the block are big-endian."""
    key, block = _bytes(key, block)
    if len(block) != 8:
        raise ValueError(f"a PRINCE block has 8 bytes, not {len(block)}")
    return int(core.prince(key, int.from_bytes(block))).to_bytes(8)


def aes_encrypt(key: bytes, block: bytes, *, portable: bool = False) -> bytes:
    return bytes(core.aes(*_bytes(key, block), portable))


def ghash(h: bytes, data: bytes, *, portable: bool = False) -> bytes:
    """GHASH of the data, padded to whole blocks, with no length block."""
    return bytes(core.ghash(*_bytes(h, data), portable))


def round_keys(key: bytes) -> list[bytes]:
    return list(core.round_keys(*_bytes(key)))


def sbox() -> bytes:
    return bytes(core.sbox())
