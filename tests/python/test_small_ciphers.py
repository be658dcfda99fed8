"""`ctr`, `ascon` and `prince` give the published vectors, and put those bytes in memory."""

import random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

import reference
from cryptoguard import crypto
from cryptoguard.settings.guard import core_config
from cryptoguard.settings.point import resolve
from cryptoguard.studies.vectors import read_cases, unhex
from cryptoguard.support.native import core
from reference import KEY, xor

#: From LWC_AEAD_KAT_128_128.txt of ascon/ascon-c on GitHub, by the sizes of the plaintext and the
#: associated data. Key, nonce, plaintext and associated data count up from 0, 16, 32 and 48.
ASCON = {
    (0, 0): "4f9c278211bec9316bf68f46ee8b2ec6",
    (0, 1): "cccb674fe18a09a285d6ab11b35675c0",
    (1, 0): "e8dd576aba1cd3e6fc704de02aedb79588",
    (16, 0): "e8c3deee246cc5eae3e872313897a2bb9eaa915c9dd3245d77048f24d46d27a7",
    (16, 16): "6373ebb28be97c9bac090cf399c13ef13abfc0d209e8f4844c90814d13f32c59",
    (32, 0): "e8c3deee246cc5eae3e872313897a2bb6089aa3e15e80307970f2d1f006654c2"
    "aaa5fa172cb9f07d07463cefc7440bc1",
}
#: Plaintext, k0, k1 and ciphertext: the five of Borghoff et al. 2012.
PRINCE = [
    "0000000000000000 0000000000000000 0000000000000000 818665aa0d02dfda",
    "ffffffffffffffff 0000000000000000 0000000000000000 604ae6ca03c20ada",
    "0000000000000000 ffffffffffffffff 0000000000000000 9fb51935fc3df524",
    "0000000000000000 0000000000000000 ffffffffffffffff 78a54cbe737bb7ef",
    "0123456789abcdef 0000000000000000 fedcba9876543210 ae25ad3ca8fa9ccf",
    # Those would pass with k0 rotated either way. This is from sebastien-riou/prince-c-ref.
    "0123456789abcdef 0011223344556677 8899aabbccddeeff d6dcb5978de756ee",
]
SIZE = 1 << 20


def guarded_memory(scheme, key, line=64):
    settings = {"guard.scheme": scheme, "guard.key": key.hex(), "memory.size": SIZE, "line": line}
    point = resolve(settings)
    return core.GuardedMemory(core_config(point.platform, point.guard))


@pytest.mark.parametrize(("size", "aad_size"), ASCON)
def test_ascons_vectors(size, aad_size):
    nonce, plain, aad = (
        bytes(range(at, at + n)) for at, n in ((16, 16), (32, size), (48, aad_size))
    )
    sealed, tag = crypto.ascon_encrypt(KEY, nonce, plain, aad)
    assert (sealed + tag).hex() == ASCON[size, aad_size]
    assert crypto.ascon_decrypt(KEY, nonce, sealed, tag, aad) == plain
    with pytest.raises(crypto.InvalidTag):
        crypto.ascon_decrypt(KEY, nonce, sealed, tag, aad + b"\0")
    if not aad and size % 16 == 0:
        assert reference.ascon_open(KEY, nonce, sealed) == (plain, tag)


@pytest.mark.parametrize("encrypt", [crypto.prince_encrypt, reference.prince])
@pytest.mark.parametrize("vector", PRINCE)
def test_princes_vectors(encrypt, vector):
    plain, k0, k1, cipher = map(bytes.fromhex, vector.split())
    assert encrypt(k0 + k1, plain) == cipher


@pytest.mark.parametrize("bits", [128, 192, 256])
def test_ctrs_first_pad_is_nists_encryption_of_zero(bits):
    cases = read_cases(f"ciphers/AES/ECB/ECBVarKey{bits}.rsp")[:bits]
    assert len(cases) == bits
    for case in cases:
        key, zeros, pad = unhex(case, "key", "plaintext", "ciphertext")
        memory = guarded_memory("ctr", key, line=16)
        memory.write(0, zeros)
        assert memory.peek(0, 16) == pad


@pytest.mark.parametrize("line", [16, 32, 128])
@pytest.mark.parametrize("scheme", ["ctr", "prince"])
def test_memory_is_one_stream_of_counter_mode(scheme, line):
    rng = random.Random(line)
    key, plain = rng.randbytes(16), rng.randbytes(512)
    start = rng.randrange(0, SIZE - len(plain), line)
    memory = guarded_memory(scheme, key, line)
    memory.write(start, plain)
    if scheme == "ctr":
        mode = modes.CTR((start // 16).to_bytes(16))
        pads = Cipher(algorithms.AES(key), mode).encryptor().update(bytes(512))
    else:
        pads = b"".join(reference.prince(key, (start // 8 + i).to_bytes(8)) for i in range(64))
    assert memory.peek(start, 512) == xor(plain, pads)
    assert memory.read(start, 512) == plain


@pytest.mark.parametrize("line", [16, 32, 128])
def test_each_write_under_ascon_has_a_nonce_of_its_own(line):
    rng = random.Random(line)
    key, group = rng.randbytes(16), rng.randrange(SIZE // line)
    memory = guarded_memory("ascon", key, line)
    for timestamp in (1, 2, 3):
        plain = rng.randbytes(line)
        memory.write(group * line, plain)
        nonce = (group * line).to_bytes(8) + timestamp.to_bytes(4) + bytes(4)
        opened = reference.ascon_open(key, nonce, memory.peek(group * line, line))
        assert opened == (plain, memory.peek(SIZE + 16 * group, 16))


@pytest.mark.parametrize(
    ("function", "sizes", "reason"),
    [
        (crypto.ascon_encrypt, (20, 16, 0), "key has 16 bytes"),
        (crypto.ascon_encrypt, (16, 12, 0), "16 bytes, not 12"),
        (crypto.prince_encrypt, (8, 8), "key has 16 bytes"),
        (crypto.prince_encrypt, (16, 4), "8 bytes, not 4"),
    ],
)
def test_a_wrong_size_is_refused(function, sizes, reason):
    with pytest.raises(ValueError, match=reason):
        function(*map(bytes, sizes))


def test_the_list_of_schemes_says_which_are_for_read_only_memory(cli):
    listed = [each for each in cli.json("schemes") if each["read_only"]]
    assert {each["scheme"]: each["warning"] for each in listed} == {"ctr": "", "prince": ""}
    assert "read_only" in cli("schemes").stdout


def test_lanes_that_ascon_cannot_use_are_warned_of():
    assert resolve({"guard.scheme": "ascon"}).warnings == []
    (warning,) = resolve({"guard.scheme": "ascon", "guard.lanes": 2}).warnings
    assert "only one of the engine's lanes" in warning
