"""The parts of a tree mix, or are refused by name, and each setting reaches every scheme."""

import json
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from cryptoguard.settings import resolve

ROOT = Path(__file__).parents[2]
TREES = ["tree", "sgx-mee", "synergy", "vault", "morphable"]
SMALL = {"dcache.size": "1KiB", "measure": 100_000, "guard.mac_place": "zone"}


def test_every_combination_conforms_or_is_refused(with_schemes):
    done = subprocess.run(
        [sys.executable, ROOT / "tests/schemes/combinations.py"],
        env=with_schemes("tests/schemes/any_parts.cc"),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    verdicts = json.loads(done.stdout)
    assert len(verdicts) == 8 * 9 * 4 * 2
    assert [each for each in verdicts if each.get("faults")] == []
    for each in verdicts:
        if each["above"] == "hashes":
            cause = "spill over" if each["leaves"].startswith("artifact") else None
        else:
            is_full = {each["leaves"], each["above"]} & {"monolithic", "split"}
            cause = "take 64 bytes of a block, but a counter tree" if is_full else None
        assert cause in each["refused"] if cause else "refused" not in each


@pytest.mark.parametrize(
    ("scheme", "message"),
    [
        ("mixsplit", "split counters take 64 bytes of a block, but a counter tree leaves them 56"),
        ("own-wide", "the scheme's own counters take 64 bytes of a block"),
        ("crowded", "packed split counters with 512 slots take 72 bytes"),
        ("one", "packed split counters with 1 slots must be at least two to a block"),
        ("mac128", "a MAC of data has 128 bits, but its slot in the MAC store"),
        ("node128", "a MAC of a block has 128 bits, but its slot in a counter tree"),
        ("formless", "the design lacks a format of counters"),
    ],
)
def test_parts_that_do_not_fit_are_named(cli, with_schemes, scheme, message):
    env = with_schemes("tests/schemes/misfits.cc")
    for words in (["run", "ecc", f"--set=guard.scheme={scheme}"], ["check-scheme", scheme]):
        done = cli(*words, env=env)
        assert done.returncode
        assert message in " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize(
    "words", ["own16", "four", "morph-bmt", "reads-ahead", "mac128 --set=guard.mac_bytes=16"]
)
def test_other_mixtures_conform(cli, with_schemes, words):
    env = with_schemes("tests/schemes/misfits.cc")
    checks = cli.json("check-scheme", *words.split(), "--set=guard.cache.size=1KiB", env=env)
    assert {"overflows", "replay"} <= {each["check"] for each in checks}


@pytest.mark.parametrize("scheme", [*TREES, "gcm", "ccm", "tdx"])
def test_the_mac_stores_settings_reach(row, scheme):
    def run(**more):
        return row("quicksort", {**SMALL, "guard.scheme": scheme, "guard.cache.macs": False} | more)

    narrow, wide = (run(**{"guard.mac_bytes": size}) for size in (4, 16))
    assert wide["tag_bytes"] == 4 * narrow["tag_bytes"]
    assert wide["tag_traffic_bytes"] == 4 * narrow["tag_traffic_bytes"] > 0
    assert run(**{"guard.tag_cache.size": "1KiB"})["tag_cache_hits"] > 0


@pytest.mark.parametrize("scheme", TREES)
def test_the_metadata_caches_settings_reach(row, scheme):
    plain = {**SMALL, "guard.scheme": scheme, "guard.cache.macs": False}
    back, shared, through = (
        row("quicksort", plain | more)
        for more in ({}, {"guard.cache.macs": True}, {"guard.cache.write": "through"})
    )
    assert shared["scheme.metadata_hits"] > 1.5 * back["scheme.metadata_hits"]
    # Each write-back then takes one block of every level to memory.
    assert through["level0_writes"] == through["dcache_writebacks"] > back["level0_writes"]
    assert through["metadata_writes"] == through["tree_levels"] * through["dcache_writebacks"]


def test_reads_and_writes_by_level_add_up_to_the_traffic(row):
    result = row("quicksort", {**SMALL, "guard.scheme": "sgx-mee", "guard.cache.size": "1KiB"})
    moved = [64 * (result[f"level{n}_reads"] + result[f"level{n}_writes"]) for n in range(9)]
    assert moved[0] == result["counter_traffic_bytes"]
    assert moved[1:] == [result[f"level{n}_traffic_bytes"] for n in range(1, 9)]
    assert sum(moved) == 64 * (result["metadata_reads"] + result["metadata_writes"])
    assert result["metadata_reads"] > result["metadata_writes"] > 0


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ("gcm", [16, "zone"]),
        ("tdx", [4, "ecc"]),
        ("tree", [8, "zone", True]),
        ("sgx", [8, "zone", False]),
        ("morphable", [8, "ecc", False]),
    ],
)
def test_a_default_may_follow_the_scheme(scheme, expected):
    point = resolve({"guard.scheme": scheme})
    keys = ("guard.mac_bytes", "guard.mac_place", "guard.cache.macs")
    assert [point[key] for key in keys[: len(expected)]] == expected
    assert resolve({"guard.scheme": scheme, "guard.mac_bytes": "Own"}) == point


def test_no_folder_of_the_core_is_in_a_cycle():
    core = ROOT / "src/mem/crypto_guard/core"
    uses = {}
    for file in (*core.rglob("*.cc"), *core.rglob("*.hh")):
        included = re.findall(r'#include "mem/crypto_guard/core/(\w+)', file.read_text())
        uses.setdefault(file.relative_to(core).parts[0].split(".")[0], set()).update(included)
    # A configuration and a scheme's type refer to each other, so these modules count as one.
    one = dict.fromkeys(("registry", "layout", "scheme"), "config")
    graph = {}
    for part, included in uses.items():
        name = one.get(part, part)
        graph.setdefault(name, set()).update({one.get(each, each) for each in included} - {name})
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("cache") < order.index("macs") < order.index("tree") < order.index("schemes")
