"""The second promise: a sample of each format that a release stored opens whole."""

import gzip
import shutil
from pathlib import Path

import pytest

import cryptoguard
from cryptoguard.programs.catalog import bundled
from cryptoguard.settings.guard import core_config
from cryptoguard.settings.point import resolve
from cryptoguard.support.native import core

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

DATA = Path(__file__).parents[1] / "data"


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(DATA / "format-1", tmp_path / "stored"))


def test_results(stored):
    results = cryptoguard.load_results(stored)
    assert list(results["dcache.size"]) == [2048, 8192] * 2
    assert results["protected_cycles"].notna().all()
    assert len(cryptoguard.report(stored)) == 4


def test_an_experiment_with_its_manifest_and_engine(stored, blank_figures):
    shutil.copy(bundled("ecc").program, stored / "program")
    again = cryptoguard.sweep(stored / "experiment.toml", out=stored / "again")
    assert list(again["status"] + again["engine"]) == ["okmine"] * 4


def test_a_platform(row, stored):
    typed = {"clock": "200MHz", "dcache.size": 4096, "memory.latency": "60ns"}
    expected = row("crc32", {**typed, "memory.bus_bytes": 2})["protected_cycles"]
    assert row("crc32", {"platform": stored / "platform.toml"})["protected_cycles"] == expected
    assert row("crc32", typed)["protected_cycles"] != expected


def test_a_chip(row, stored):
    result = row("rv32/sensor", {"platform": stored / "chip.toml", "measure": "100k"})
    assert result["status"] == "ok"
    assert result["memories.psram.bus_bits"] == 8
    assert result["devices.gpio.reads"] == 0xFFFFFFFF


@pytest.mark.parametrize("folder", ["format-1", "traces-2"])
def test_a_trace(row, folder):
    result = row(DATA / folder / "misses.trace")
    assert list(result[["instructions", "trace_reads", "trace_writes"]]) == [42, 3, 1]
    assert result["baseline_cycles"] == 63 + 3 * 18
    assert result["protected_cycles"] == result["baseline_cycles"] + 3 * 25


@pytest.mark.parametrize("scheme", ["gcm", "tree", "vault", "morphable"])
def test_the_memory_of_a_checkpoint(scheme):
    """The tests that have gem5 also resume the programs in these."""
    (taken,), size = DATA.glob(f"*/checkpoint-{scheme}"), 256 << 10
    point = resolve({"memory.size": size, "guard.scheme": scheme})
    memory = core.GuardedMemory(core_config(point.platform, point.guard))
    stores = (gzip.decompress(path.read_bytes()) for path in taken.glob("*.pmem"))
    zone, data = sorted(stores, key=len)
    memory.poke(0, data + zone[: point.storage["offchip_bytes"] + point.storage["ecc_bytes"]])
    memory.restore((taken / "system.guard.state").read_bytes())
    assert b"basicmath" not in data
    assert b"basicmath" in memory.read(0, size)
