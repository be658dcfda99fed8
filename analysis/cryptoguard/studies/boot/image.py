"""A sealed image: a header, the ciphertext, and a tag of 16 bytes that covers both."""

from __future__ import annotations

import os
import struct

from cryptography.hazmat.primitives.ciphers.aead import AESCCM, AESGCM

from cryptoguard import crypto

#: The mode's magic, the bytes of ciphertext, and the nonce.
HEADER = struct.Struct(">4sQ12s")
MAGIC = {"gcm": b"GCM1", "ccm": b"CCM1"}
BLOCK = 16
#: Beside a nonce of 12 bytes, CCM has three for the length.
MAX_BYTES = (1 << 24) - 1


def seal(mode: str, key: bytes, program: bytes) -> bytes:
    nonce = os.urandom(12)
    header = HEADER.pack(MAGIC[mode], len(program), nonce)
    encrypt = crypto.gcm_encrypt if mode == "gcm" else crypto.ccm_encrypt
    return b"".join([header, *encrypt(key, nonce, program, header)])


def open_elsewhere(mode: str, key: bytes, image: bytes) -> bytes:
    """With a library that shares no code with ours."""
    header, rest = image[: HEADER.size], image[HEADER.size :]
    _, _, nonce = HEADER.unpack(header)
    return (AESGCM if mode == "gcm" else AESCCM)(key).decrypt(nonce, rest, header)
