"""Authenticated loading through the compact engines."""

import random

import pandas as pd
import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESCCM, AESGCM

import cryptoguard
from cryptoguard.backends.engine_model import message_cycles
from cryptoguard.datapath import run
from cryptoguard.programs.catalog import bundled
from cryptoguard.studies.boot.engines import ENGINES
from cryptoguard.studies.boot.image import HEADER, MAGIC, seal
from cryptoguard.studies.boot.loader import Device
from cryptoguard.studies.boot.narrow_aes import NarrowAes
from cryptoguard.studies.boot.tampering import TAMPERINGS
from cryptoguard.studies.vectors import read_cases, unhex

KEY = bytes(range(16))
LIBRARY = {"gcm": AESGCM, "ccm": AESCCM}
each_engine = pytest.mark.parametrize("kind", ENGINES.values())


def loaded(kind, image, key=KEY, stepped=True):
    device = Device(256)
    device.memory[:] = b"\xaa" * 256
    device.load(kind(key, stepped), image)
    return device


def is_refused_and_clear(device):
    return device.program() is None and not any(device.memory)


@pytest.mark.parametrize("name", ["GFSbox", "KeySbox", "VarKey", "VarTxt"])
def test_the_narrow_aes_passes_nists_vectors_in_55_cycles(name):
    cases = read_cases(f"ciphers/AES/ECB/ECB{name}128.rsp")
    assert cases
    for case in cases:
        outcome = run(NarrowAes(*unhex(case, "key", "plaintext")))
        assert (outcome.digest.hex(), outcome.cycles) == (case["ciphertext"], 55)


@each_engine
@pytest.mark.parametrize("stepped", [True, False])
def test_it_loads_what_another_library_sealed(kind, stepped):
    chance = random.Random(0)
    for size in (0, 1, 15, 16, 17, 100, 256):
        key, nonce, program = (chance.randbytes(each) for each in (16, 12, size))
        header = HEADER.pack(MAGIC[kind.mode], size, nonce)
        image = header + LIBRARY[kind.mode](key).encrypt(nonce, program, header)
        device = loaded(kind, image, key, stepped)
        assert device.program() == program
        assert not any(device.memory[size:])


@each_engine
def test_every_changed_bit_and_every_cut_is_refused_and_cleared(kind):
    image = seal(kind.mode, KEY, b"program " * 7)
    flips = [(int.from_bytes(image) ^ 1 << n).to_bytes(len(image)) for n in range(8 * len(image))]
    for bad in [*flips, *(image[:size] for size in range(len(image))), image + b"\0"]:
        assert is_refused_and_clear(loaded(kind, bad, stepped=False))


@each_engine
@pytest.mark.parametrize("tampering", TAMPERINGS.values())
def test_the_stepped_engines_refuse_each_tampering(kind, tampering):
    chance, image = random.Random(0), seal(kind.mode, KEY, bytes([1]) * 200)
    devices = [loaded(kind, tampering(image, chance)) for _ in range(10)]
    assert all(map(is_refused_and_clear, devices))
    assert any(each.written for each in devices)


@each_engine
def test_another_key_or_mode_is_refused(kind):
    (other,) = MAGIC.keys() - {kind.mode}
    for image in (seal(kind.mode, bytes(16), b"program"), seal(other, KEY, b"program")):
        assert is_refused_and_clear(loaded(kind, image))


def test_no_two_images_share_a_nonce():
    assert len({seal("gcm", KEY, b"")[: HEADER.size] for _ in range(50)}) == 50


@pytest.mark.parametrize(("name", "more"), [("compact-gcm", 64), ("compact-ccm", 110)])
def test_the_cycles_are_the_presets_and_a_fixed_cost(name, more):
    # GCM makes its hash key, and waits 9 cycles for the header's hash. CCM's MAC takes the header.
    kind = ENGINES[name]
    for blocks in (4, 16, 64):
        engine = kind(KEY)
        Device(1024).load(engine, seal(kind.mode, KEY, bytes(16 * blocks)))
        assert engine.cycles == message_cycles(name, blocks).latency - 4 + more


def test_the_study(tmp_path, row, backend):
    key = bytes(range(50, 66))
    options = {"workloads": "ecc", "parameters": {"trials": 5, "key": key.hex()}}
    found = cryptoguard.study("boot", out=tmp_path, backend=backend, **options)
    assert list(found["sustained"].round(1)) == [800.6, 407.3]
    assert (found["Mbit/s"] < found["sustained"]).all()
    assert list(found["instructions run"]) == [row("ecc")["instructions"]] * 2
    trials = pd.read_csv(tmp_path / "tables" / "tampering.csv")
    assert list(trials["refused"]) == list(trials["left clear"]) == [5] * 8
    for mode, library in LIBRARY.items():
        image = (tmp_path / "files" / f"image.{mode}").read_bytes()
        opened = library(key).decrypt(image[12:24], image[24:], image[:24])
        assert opened == bundled("ecc").program.read_bytes()

    for name, size, megahertz, target in found[
        ["engine", "met from (bytes)", "MHz", "target"]
    ].values:
        rates = []
        for each in (size - 16, size):
            engine = ENGINES[name](key)
            Device(each).load(engine, seal(engine.mode, key, bytes(each)))
            rates.append(8 * each * megahertz / engine.cycles)
        assert rates[0] < target <= rates[1]


def test_an_image_past_the_limit_is_refused_at_once(tmp_path):
    program = tmp_path / "large"
    program.write_bytes(bundled("ecc").program.read_bytes().ljust(1 << 24, b"\0"))
    with pytest.raises(cryptoguard.InputError, match="16 MiB"):
        cryptoguard.study("boot", out=tmp_path / "out", workloads=program)
