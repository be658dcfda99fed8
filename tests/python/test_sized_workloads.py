"""Kernels whose size is part of their name, and the manifests for GAP."""

import shutil

import pytest

import cryptoguard
from cryptoguard.programs.catalog import bundled, find_workload


def test_spellings_of_a_size_are_one_workload():
    first, *others = map(find_workload, ["kv:1GiB:5M", "KV:1024 MB:5000k", "kv:0x40000000:5e6"])
    assert (first.name, first.args) == ("kv:1GiB:5000000", ("1073741824", "5000000"))
    assert others == [first, first]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("kv:3MiB", "power of two"),
        ("kv:1MiB:0", "kv:1mib:0"),
        ("graph:1MiB:5:6", "takes 2 values"),
        ("aes:1MiB", "takes no values"),
        ("membench:1MiB:5:move", "unknown value 'move'"),
        ("gap/bfs", "set CRYPTOGUARD_GAP"),
    ],
)
def test_a_wrong_name_is_explained(monkeypatch, name, reason):
    monkeypatch.delenv("CRYPTOGUARD_GAP", raising=False)
    with pytest.raises(cryptoguard.InputError, match=f"(?i){reason}"):
        find_workload(name)


@pytest.mark.parametrize("kernel", ["graph", "kv"])
def test_a_footprint_far_past_the_cache_misses_on_nearly_every_step(row, kernel):
    settings = {"dcache.size": "1MiB", "dcache.assoc": 8, "memory.size": "4GiB"}
    small, large = (row(f"{kernel}:{size}:20k", settings) for size in ("64KiB", "2GiB"))
    assert (small["status"], large["status"]) == ("ok", "ok")
    assert small["dcache_fills"] < 2000
    assert 19_000 < large["dcache_fills"] < 25_000
    assert large["instructions"] == pytest.approx(small["instructions"], rel=0.1)


def test_a_footprint_past_the_memory_is_named(row):
    result = row("kv:1GiB:100k", {"memory.size": "16MiB"})
    assert result["status"] == "out-of-memory"
    assert "memory.size" in result["message"]


@pytest.mark.parametrize("name", ["bc", "bfs", "cc", "pr", "sssp", "tc"])
def test_a_gap_manifest_finds_its_program_in_the_users_directory(tmp_path, monkeypatch, name):
    monkeypatch.setenv("CRYPTOGUARD_GAP", str(tmp_path))
    shutil.copy(bundled("crc32").program, tmp_path / name)
    (tmp_path / ("graph.wsg" if name == "sssp" else "graph.sg")).touch()
    workload = find_workload(f"gap/{name}")
    assert (workload.name, workload.program) == (f"gap/{name}", tmp_path / name)
