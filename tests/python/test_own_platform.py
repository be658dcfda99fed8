"""The user's memory, no cache, and a platform in a file."""

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.settings import resolve

FIGURES = [
    "instructions",
    "baseline_cycles",
    "protected_cycles",
    "dcache_fills",
    "data_traffic_bytes",
]


def test_a_fill_gains_the_engine_and_one_transfer_of_a_tag(row, guest, backend):
    settings = {"memory.latency": 30, "memory.bus_bytes": 2, "dcache.size": "1MiB"}
    result = row(guest("reader"), settings, args=["100"], backend=backend)
    assert result["dcache_writebacks"] == 0
    added = result["protected_cycles"] - result["baseline_cycles"]
    assert added == (19 + 30 + 8) * result["guard_fills"]


@pytest.mark.parametrize(
    ("latency", "clock", "cycles"),
    [
        ("60ns", "100MHz", 6),
        ("61 ns", "100MHz", 7),
        ("0.06us", "3GHz", 180),
        ("30 cycles", "1GHz", 30),
    ],
)
def test_a_time_is_rounded_up_to_cycles(latency, clock, cycles):
    (memory,) = resolve({"memory.latency": latency, "clock": clock}).platform["memories"]
    assert memory["bus"][:2] == [cycles, cycles]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"memory.latency": 2.5}, "a number of cycles or a time"),
        ({"memory.bus_bytes": 3}, "power of two"),
        ({"memory": "ddr4", "memory.latency": 9}, "ddr4 has its own timing"),
        ({"platform": "absent.toml"}, "cannot read absent.toml"),
    ],
)
def test_what_makes_no_sense_is_refused(settings, words):
    with pytest.raises(cryptoguard.InputError, match=words):
        resolve(settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"dcache.size": 0},
        {"icache.size": 0, "dcache.size": "1k"},
        {"dcache.size": 0, "icache.size": 0, "guard.scheme": "tree", "guard.protect": "all"},
        {"dcache.size": 0, "guard.overlap": True, "guard.reorder": True, "line": 16},
        {"dcache.size": 0, "guard.accounting": "engine-only", "memory.latency": 0},
        {"dcache.size": 0, "icache.size": 0, "guard.scheme": "xts", "skip": 9000},
    ],
    ids=str,
)
def test_with_no_cache_the_hosts_agree(row, guest, gem5, settings):
    ours, theirs = (row(guest("mix", "glibc"), settings, backend=b) for b in ("builtin", "gem5"))
    assert list(ours[FIGURES]) == list(theirs[FIGURES])


def test_with_no_icache_every_instruction_is_fetched(row):
    result = row("crc32", {"icache.size": 0, "guard.protect": "all"})
    assert result["guard_fills"] - result["dcache_fills"] >= result["instructions"]


def test_machines_with_and_without_caches_share_an_execution(row, tmp_path):
    axes = {"dcache.size": [0, "2k"], "icache.size": [0, "2k"]}
    for _, swept in cryptoguard.sweep(
        workloads="basicmath", settings=axes, out=tmp_path
    ).iterrows():
        alone = row("basicmath", {key: swept[key] for key in axes})
        assert list(swept[FIGURES]) == list(alone[FIGURES])
        assert pd.isna(swept["dcache_read_hit_pct"]) == (swept["dcache.size"] == 0)


def test_a_platform_in_a_file(row, tmp_path, monkeypatch):
    (tmp_path / "boards").mkdir()
    text = 'description = "Ours"\r\nmemory.type = "sdram"\r\nmemory.bus_bytes = 2\r\nline = 32\r\n'
    (tmp_path / "boards" / "ours.toml").write_text(text, encoding="utf-16")
    (tmp_path / "e.toml").write_text(
        'workloads = ["crc32"]\n[axes]\nplatform = ["paper", "boards/ours.toml"]\n'
        "[attacks]\ntrials = 2"
    )
    results = cryptoguard.sweep(tmp_path / "e.toml", out=tmp_path / "out")
    by_hand = row("crc32", {"memory": "sdram", "memory.bus_bytes": 2, "line": 32})
    assert list(results["platform"]) == ["paper", "ours.toml"]
    assert list(results.iloc[1][FIGURES]) == list(by_hand[FIGURES])

    monkeypatch.chdir(tmp_path / "boards")
    point = resolve({"platform": "ours.toml", "line": 64})
    assert (point["line"], point["memory.latency"], point["memory.bus_bytes"]) == (64, 8, 2)
    assert resolve({"platform": "ours.toml", "memory": "ddr4"})["memory.bus_bytes"] is None
    (tmp_path / "boards" / "ours.toml").unlink()
    pd.testing.assert_frame_equal(cryptoguard.load_results(tmp_path / "out"), results)
