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
    """Encrypt with AES-GCM, and return the ciphertext and its 16-byte tag.

    Args:
        key: An AES key of 16, 24 or 32 bytes.
        iv: The initialisation vector, usually of 12 bytes.
        plaintext: The bytes to encrypt.
        aad: Further data, which is authenticated and not encrypted.
        portable: Whether to keep off AES-NI and PCLMUL.
    """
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
    """Decrypt with AES-GCM, and return the plaintext or raise InvalidTag.

    Args:
        key: An AES key of 16, 24 or 32 bytes.
        iv: The initialisation vector, usually of 12 bytes.
        ciphertext: The bytes to decrypt.
        tag: The tag that encryption gave, or its first 4, 8 or 12 to 15 bytes.
        aad: Further data, which is authenticated and not encrypted.
        portable: Whether to keep off AES-NI and PCLMUL.
    """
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
    """Encrypt with AES-CCM, and return the ciphertext and its tag.

    Args:
        key: An AES key of 16, 24 or 32 bytes.
        nonce: A nonce of 7 to 13 bytes.
        plaintext: The bytes to encrypt.
        aad: Further data, which is authenticated and not encrypted.
        tag_bytes: The size of the tag: an even number from 4 to 16.
        portable: Whether to keep off AES-NI and PCLMUL.
    """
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
    """Decrypt with AES-CCM, and return the plaintext or raise InvalidTag.

    Args:
        key: An AES key of 16, 24 or 32 bytes.
        nonce: A nonce of 7 to 13 bytes.
        ciphertext: The bytes to decrypt.
        tag: The tag that encryption gave.
        aad: Further data, which is authenticated and not encrypted.
        portable: Whether to keep off AES-NI and PCLMUL.
    """
    plaintext, computed = core.ccm(False, *_bytes(key, nonce, ciphertext, aad), len(tag), portable)
    return _verified(plaintext, computed, tag)


def _xts(encrypt: bool, key: bytes, tweak: bytes, data: bytes, portable: bool) -> bytes:
    if len(key) not in (32, 48, 64):
        raise ValueError(f"an XTS key is two AES keys, so not {len(key)} bytes")
    half = len(key) // 2
    return bytes(core.xts(encrypt, *_bytes(key[:half], key[half:], tweak, data), portable))


def xts_encrypt(key: bytes, tweak: bytes, plaintext: bytes, *, portable: bool = False) -> bytes:
    """Encrypt with AES-XTS, and return the ciphertext.

    Args:
        key: The data key and then the tweak key: 32, 48 or 64 bytes in all.
        tweak: The tweak, of 16 bytes.
        plaintext: Whole blocks of 16 bytes.
        portable: Whether to keep off AES-NI and PCLMUL.
    """
    return _xts(True, key, tweak, plaintext, portable)


def xts_decrypt(key: bytes, tweak: bytes, ciphertext: bytes, *, portable: bool = False) -> bytes:
    """Decrypt with AES-XTS, and return the plaintext.

    Args:
        key: The data key and then the tweak key: 32, 48 or 64 bytes in all.
        tweak: The tweak, of 16 bytes.
        ciphertext: Whole blocks of 16 bytes.
        portable: Whether to keep off AES-NI and PCLMUL.
    """
    return _xts(False, key, tweak, ciphertext, portable)


def ascon_encrypt(
    key: bytes, nonce: bytes, plaintext: bytes, aad: bytes | None = b""
) -> tuple[bytes, bytes]:
    """Encrypt with Ascon-AEAD128 (NIST SP 800-232). Returns the ciphertext and its 16-byte tag.

    Args:
        key: A key of 16 bytes.
        nonce: A nonce of 16 bytes.
        plaintext: The bytes to encrypt.
        aad: Further data, which is authenticated and not encrypted.
    """
    ciphertext, tag = core.ascon(True, *_bytes(key, nonce, plaintext, aad))
    return ciphertext, tag


def ascon_decrypt(
    key: bytes, nonce: bytes, ciphertext: bytes, tag: bytes, aad: bytes | None = b""
) -> bytes:
    """Decrypt with Ascon-AEAD128, and return the plaintext or raise InvalidTag.

    Args:
        key: A key of 16 bytes.
        nonce: A nonce of 16 bytes.
        ciphertext: The bytes to decrypt.
        tag: The tag that encryption gave, with all its 16 bytes.
        aad: Further data, which is authenticated and not encrypted.
    """
    plaintext, computed = core.ascon(False, *_bytes(key, nonce, ciphertext, aad))
    return _verified(plaintext, computed, tag)


def prince_encrypt(key: bytes, block: bytes) -> bytes:
    """Encrypt one block with PRINCE.

    Args:
        key: k0 and then k1, each of 8 bytes and big-endian.
        block: 8 bytes, big-endian.
    """
    key, block = _bytes(key, block)
    if len(block) != 8:
        raise ValueError(f"a PRINCE block has 8 bytes, not {len(block)}")
    return int(core.prince(key, int.from_bytes(block))).to_bytes(8)


def aes_encrypt(key: bytes, block: bytes, *, portable: bool = False) -> bytes:
    """Encrypt one block with AES.

    Args:
        key: An AES key of 16, 24 or 32 bytes.
        block: 16 bytes.
        portable: Whether to keep off AES-NI and PCLMUL.
    """
    return bytes(core.aes(*_bytes(key, block), portable))


def ghash(h: bytes, data: bytes, *, portable: bool = False) -> bytes:
    """GHASH of the data, padded to whole blocks, with no length block.

    Args:
        h: The hash key, of 16 bytes.
        data: The bytes to hash.
        portable: Whether to keep off AES-NI and PCLMUL.
    """
    return bytes(core.ghash(*_bytes(h, data), portable))


def round_keys(key: bytes) -> list[bytes]:
    """The key of each of AES's rounds, from the first.

    Args:
        key: An AES key of 16, 24 or 32 bytes.
    """
    return list(core.round_keys(*_bytes(key)))


def sbox() -> bytes:
    """AES's S-box, as 256 bytes."""
    return bytes(core.sbox())
