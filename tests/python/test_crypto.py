import random

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESCCM, AESGCM

from cryptoguard import crypto
from cryptoguard.studies.vectors import read_cases, unhex

pytestmark = pytest.mark.parametrize("portable", [False, True])
BITS = [128, 192, 256]


def vectors(name):
    cases = read_cases(f"ciphers/AES/{name}")
    assert len(cases) >= 70
    return cases


@pytest.mark.parametrize("bits", BITS)
def test_nist_gcm_encryption(bits, portable):
    for case in vectors(f"GCM/gcmEncryptExtIV{bits}.rsp"):
        ciphertext, tag = crypto.gcm_encrypt(
            *unhex(case, "key", "iv", "pt", "aad"), portable=portable
        )
        assert [ciphertext, tag[: len(case["tag"]) // 2]] == unhex(case, "ct", "tag")


@pytest.mark.parametrize("bits", BITS)
def test_nist_gcm_decryption(bits, portable):
    for case in vectors(f"GCM/gcmDecrypt{bits}.rsp"):
        arguments = unhex(case, "key", "iv", "ct", "tag", "aad")
        if "fail" in case:
            with pytest.raises(crypto.InvalidTag):
                crypto.gcm_decrypt(*arguments, portable=portable)
        else:
            assert [crypto.gcm_decrypt(*arguments, portable=portable)] == unhex(case, "pt")


@pytest.mark.parametrize("bits", BITS)
@pytest.mark.parametrize("kind", ["VADT", "VNT", "VPT", "VTT", "DVPT"])
def test_nist_ccm(kind, bits, portable):
    for case in vectors(f"CCM/{kind}{bits}.rsp"):
        key, nonce, aad, sealed = unhex(case, "key", "nonce", "adata", "ct")
        aad, size = aad[: int(case["alen"])], int(case["plen"])
        arguments = key, nonce, sealed[:size], sealed[size:], aad
        if case.get("result") == "Fail":
            with pytest.raises(crypto.InvalidTag):
                crypto.ccm_decrypt(*arguments, portable=portable)
            continue
        plaintext = bytes.fromhex(case["payload"])[:size]
        assert crypto.ccm_decrypt(*arguments, portable=portable) == plaintext
        made = crypto.ccm_encrypt(key, nonce, plaintext, aad, int(case["tlen"]), portable=portable)
        assert b"".join(made) == sealed


@pytest.mark.parametrize("bits", [128, 256])
def test_nist_xts_on_whole_blocks(bits, portable):
    cases = vectors(f"XTS/tweak-dataunitseqno/XTSGenAES{bits}.rsp")
    whole = [case for case in cases if int(case["dataunitlen"]) % 128 == 0]
    assert len(whole) >= 400
    for case in whole:
        key, plaintext, ciphertext = unhex(case, "key", "pt", "ct")
        tweak = int(case["dataunitseqnumber"]).to_bytes(16, "little")
        assert crypto.xts_encrypt(key, tweak, plaintext, portable=portable) == ciphertext
        assert crypto.xts_decrypt(key, tweak, ciphertext, portable=portable) == plaintext


def test_random_messages_equal_a_second_library(portable):
    rng = random.Random(1)
    for trial in range(400):
        key, iv = rng.randbytes(rng.choice([16, 24, 32])), rng.randbytes(12)
        message = rng.randbytes(rng.choice([rng.randrange(600), 16 * rng.randrange(40)]))
        aad = rng.randbytes(70000 if trial == 0 else rng.choice([0, rng.randrange(90)]))
        for ours, theirs in ((crypto.gcm_encrypt, AESGCM), (crypto.ccm_encrypt, AESCCM)):
            made = ours(key, iv, message, aad, portable=portable)
            assert b"".join(made) == theirs(key).encrypt(iv, message, aad)


def test_bad_arguments_are_named(portable):
    with pytest.raises(ValueError, match="16, 24 or 32 bytes, not 5"):
        crypto.gcm_encrypt(bytes(5), bytes(12), b"", portable=portable)
    with pytest.raises(ValueError, match="IV"):
        crypto.gcm_encrypt(bytes(16), b"", b"", portable=portable)
    with pytest.raises(crypto.InvalidTag, match="not 0"):
        crypto.gcm_decrypt(bytes(16), bytes(12), b"", b"", portable=portable)
    with pytest.raises(TypeError):
        crypto.gcm_encrypt(bytes(16), bytes(12), "text", portable=portable)
