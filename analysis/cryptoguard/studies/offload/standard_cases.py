"""NIST's vectors for each algorithm, as requests with their right answers."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator

from cryptoguard.studies.offload.algorithms import RSA_BYTES, Algorithm, Request, rsa_key
from cryptoguard.studies.vectors import read_cases, unhex

Case = tuple[Request, bytes]

_AES_KINDS = ("GFSbox", "KeySbox", "VarKey", "VarTxt", "MMT")
_CIPHER_FILES = {
    "aes": [f"AES/ECB/ECB{each}128" for each in _AES_KINDS],
    "cbc": [f"AES/CBC/CBC{each}128" for each in _AES_KINDS],
    # Their three keys are equal, which makes them single DES.
    "des": [f"3DES/ECB/TECB{x}" for x in ("vartext", "varkey", "invperm", "permop", "subtab")],
}
#: What stands before a SHA-256 digest in a signature (RFC 8017, section 9.2).
_DIGEST_INFO = bytes.fromhex("003031300d060960864801650304020105000420")


def _cipher(family: str, decrypts: bool) -> Iterator[Case]:
    for name in _CIPHER_FILES[family]:
        for case in read_cases(f"ciphers/{name}.rsp"):
            key, iv = (
                bytes.fromhex(x) for x in (case.get("keys") or case["key"], case.get("iv", ""))
            )
            texts = unhex(case, "plaintext", "ciphertext")
            yield Request(key, iv, b"", texts[decrypts]), texts[not decrypts]


def _gcm() -> Iterator[Case]:
    for case in read_cases("ciphers/AES/GCM/gcmEncryptExtIV128.rsp"):
        if case["ivlen"] == "96":
            yield (
                Request(*unhex(case, "key", "iv", "aad", "pt")),
                b"".join(unhex(case, "ct", "tag")),
            )


def _rsa(decrypts: bool) -> Iterator[Case]:
    """To sign is to use the private exponent, and to verify the public one."""
    for case in read_cases("asymmetric/RSA/FIPS_186-2/SigGen15_186-2.txt", "s"):
        if (case["mod"], case["shaalg"]) == ("1024", "SHA256"):
            message, signature = unhex(case, "msg", "s")
            digest = _DIGEST_INFO + hashlib.sha256(message).digest()
            texts = signature, b"\0\1" + digest.rjust(RSA_BYTES - 2, b"\xff")
            key = rsa_key(int(case["n"], 16), int(case["d" if decrypts else "e"], 16))
            yield Request(key, b"", b"", texts[decrypts]), texts[not decrypts]


def _sha() -> Iterator[Case]:
    for name in ("Short", "Long"):
        for case in read_cases(f"hashes/SHA2/SHA256{name}Msg.rsp", "md"):
            message, digest = unhex(case, "msg", "md")
            yield Request(b"", b"", b"", message[: int(case["len"]) // 8]), digest


def standard_cases(algorithm: Algorithm) -> list[Case]:
    """A GCM answer may end before its tag does."""
    family = algorithm.family
    if family in _CIPHER_FILES:
        return list(_cipher(family, algorithm.decrypts))
    return list({"gcm": _gcm(), "rsa": _rsa(algorithm.decrypts), "sha": _sha()}[family])
