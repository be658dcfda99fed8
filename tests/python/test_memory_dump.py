"""A second library, or a plain model, opens every group that a run leaves in memory."""

import hashlib
import json

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESCCM, AESGCM

import reference
from reference import KEY

pytestmark = pytest.mark.quick_in_gem5


@pytest.fixture
def dump(row, tmp_path, backend):
    def groups(settings):
        result = row("basicmath", settings, backend=backend, dump_memory=tmp_path / "dump")
        assert result["status"] == "ok"
        found = [json.loads(line) for line in (tmp_path / "dump").read_text().splitlines()]
        for group in found:
            group["data"], group["mac"] = (bytes.fromhex(group[k]) for k in ("ciphertext", "tag"))
            group["iv"] = group["address"].to_bytes(8) + group["timestamp"].to_bytes(4)
        assert len(found) > 50
        return found

    return groups


def first_bits(digest, bits, size):
    spare = 8 * size - bits
    return (int.from_bytes(digest[:size]) >> spare << spare).to_bytes(size)


def holds_the_program(plaintexts):
    plain = b"".join(plaintexts)
    return plain.startswith(b"\x7fELF") and b"basicmath" in plain


@pytest.mark.parametrize("key", [KEY, bytes(range(100, 124)), bytes(range(32))])
def test_gcm(dump, key):
    groups = dump({"guard.key": key.hex()})
    assert holds_the_program(
        AESGCM(key).decrypt(g["iv"], g["data"] + g["mac"], None) for g in groups
    )
    assert max(g["timestamp"] for g in groups) > 1
    assert b"basicmath" not in b"".join(g["data"] for g in groups)


def test_gcm_after_rekeying_and_with_groups_of_several_lines(dump):
    groups = dump({"guard.timestamp_bits": 3, "line": 16, "guard.group": 64})
    (epoch,) = {g["epoch"] for g in groups}
    assert epoch > 0
    key = KEY
    for _ in range(epoch):
        key = reference.derive(key, 0)
    assert holds_the_program(
        AESGCM(key).decrypt(g["iv"], g["data"] + g["mac"], None) for g in groups
    )


def test_ccm(dump):
    groups = dump({"guard.scheme": "ccm"})
    assert holds_the_program(
        AESCCM(KEY).decrypt(g["iv"], g["data"] + g["mac"], None) for g in groups
    )


@pytest.mark.parametrize("settings", [{}, {"guard.timestamp_bits": 3, "guard.mac_bytes": 8}])
def test_ascon(dump, settings):
    groups = dump({"guard.scheme": "ascon", **settings})
    key = KEY
    for _ in range(groups[0]["epoch"]):
        key = reference.derive(key, 0)
    assert (key != KEY) == bool(settings)
    opened = [reference.ascon_open(key, g["iv"] + bytes(4), g["data"]) for g in groups]
    assert holds_the_program(plain for plain, _ in opened)
    size = settings.get("guard.mac_bytes", 16)
    assert [tag[:size] for _, tag in opened] == [g["mac"] for g in groups]


@pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")
@pytest.mark.parametrize("key", [KEY, bytes(range(32))])
def test_ctr(dump, key):
    def decrypt(group):
        mode = modes.CTR((group["address"] // 16).to_bytes(16))
        return Cipher(algorithms.AES(key), mode).decryptor().update(group["data"])

    assert holds_the_program(map(decrypt, dump({"guard.scheme": "ctr", "guard.key": key.hex()})))


def test_xts(dump):
    def decrypt(group):
        mode = modes.XTS(group["address"].to_bytes(16, "little"))
        cipher = Cipher(algorithms.AES(KEY + reference.derive(KEY, 1)), mode)
        return cipher.decryptor().update(group["data"])

    assert holds_the_program(map(decrypt, dump({"guard.scheme": "xts"})))


@pytest.mark.parametrize("scheme", ["tree", "sgx"])
def test_tree(dump, scheme):
    def decrypt(group):
        iv = (group["address"] // 64).to_bytes(5) + group["timestamp"].to_bytes(7)
        decryptor = Cipher(algorithms.AES(KEY), modes.GCM(iv, group["mac"], 8)).decryptor()
        return decryptor.update(group["data"]) + decryptor.finalize()

    assert holds_the_program(map(decrypt, dump({"guard.scheme": scheme})))


@pytest.mark.parametrize(
    ("scheme", "mac_bits"),
    [("sgx-mee", 56), ("vault", 64), ("sc-64", 64), ("morphable", 54), ("synergy", 64)],
)
def test_counter_trees(dump, scheme, mac_bits):
    def decrypt(group):
        iv = (group["address"] // 64).to_bytes(5) + group["timestamp"].to_bytes(7)
        plain = AESGCM(KEY).encrypt(iv, group["data"], None)[:-16]
        tag = AESGCM(KEY).encrypt(iv, plain, None)[-16:]
        assert group["mac"] == first_bits(tag, mac_bits, 8)
        return plain

    groups = dump({"guard.scheme": scheme, "dcache.size": 256})
    assert holds_the_program(map(decrypt, groups))
    # Far enough for a minor counter to have overflowed.
    assert max(g["timestamp"] for g in groups) > 256


def test_tdx(dump):
    def decrypt(group):
        tweak = group["address"].to_bytes(16, "little")
        digest = hashlib.sha3_256(reference.derive(KEY, 5) + tweak + group["data"]).digest()
        assert group["mac"] == first_bits(digest, 28, 4)
        cipher = Cipher(algorithms.AES(KEY + reference.derive(KEY, 1)), modes.XTS(tweak))
        return cipher.decryptor().update(group["data"])

    assert holds_the_program(map(decrypt, dump({"guard.scheme": "tdx"})))


def test_sev(dump):
    source = Cipher(algorithms.AES(reference.derive(KEY, 1)), modes.ECB()).encryptor()
    constants = [int.from_bytes(source.update(bytes([bit, *[0] * 15]))) for bit in range(64)]
    aes = Cipher(algorithms.AES(KEY), modes.ECB()).decryptor()

    def decrypt(address, block):
        tweak = 0
        for bit, constant in enumerate(constants):
            tweak ^= constant * (address >> bit & 1)
        inner = aes.update((int.from_bytes(block) ^ tweak).to_bytes(16))
        return (int.from_bytes(inner) ^ tweak).to_bytes(16)

    assert holds_the_program(
        decrypt(g["address"] + at, g["data"][at : at + 16])
        for g in dump({"guard.scheme": "sev"})
        for at in range(0, 64, 16)
    )


def test_zhang(dump):
    with pytest.warns(UserWarning, match="zhang scheme is insecure"):
        groups = dump({"guard.scheme": "zhang"})
    opened = [reference.zhang_open(KEY, g["address"], g["timestamp"], g["data"]) for g in groups]
    assert [signature for _, signature in opened] == [g["mac"] for g in groups]
    assert holds_the_program(plain for plain, _ in opened)


@pytest.mark.parametrize("group", [64, 512])
def test_amp_mp(dump, group):
    with pytest.warns(UserWarning, match="amp-mp scheme is insecure"):
        groups = dump({"guard.scheme": "amp-mp", "guard.group": group})
    opened = [reference.amp_mp_open(KEY, g["iv"], g["data"]) for g in groups]
    assert [tag for _, tag in opened] == [g["mac"] for g in groups]
    assert holds_the_program(plain for plain, _ in opened)
