"""The schemes and settings that papers compare, in whole runs."""

import hashlib
import random

import pytest

import cryptoguard
from cryptoguard.results.columns import CAUSES, LEVELS, PARITY, TRAFFIC
from cryptoguard.settings import resolve
from cryptoguard.studies.baselines.formats import writes_to_overflow
from cryptoguard.support.native import core

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

MIB = 2**20
#: So small that counters and nodes come and go, and overflow.
PRESSED = {"dcache.size": 512, "guard.cache.size": 512}
SETTINGS = [
    {"guard.scheme": "sgx-mee"},
    {"guard.scheme": "vault", "guard.tag_cache.size": 256, "guard.overlap": True},
    {"guard.scheme": "sc-64", "guard.verify": "speculative", "guard.reorder": True},
    {"guard.scheme": "morphable", "guard.scatter_pages": True, "guard.protect": "all"},
    {"guard.scheme": "synergy", "guard.latency": "70ns"},
    {"guard.scheme": "tdx", "guard.verify": "speculative"},
    {"guard.scheme": "sev"},
    {"guard.scheme": "tree", "guard.mac_place": "ecc", "guard.verify": "speculative"},
    {"guard.scheme": "gcm", "guard.tag_cache.size": 256},
]


def test_sha3_is_hashlibs():
    source = random.Random(1)
    for size in range(300):
        message = source.randbytes(size)
        assert core.sha3(message) == hashlib.sha3_256(message).digest()


@pytest.mark.parametrize(
    ("scheme", "counters", "tree"),
    [
        ("sgx-mee", 2048, 292),
        ("synergy", 2048, 292),
        ("vault", 256, 8.5),
        # The paper's table rounds these two to 4 and 1. Its Fig. 17 has each level.
        ("sc-64", 256, 4 + 1 / 16 + 1 / 1024),
        ("morphable", 128, 1 + 1 / 128),
    ],
)
def test_counters_and_trees_for_16_gib_have_their_published_sizes(scheme, counters, tree):
    storage = resolve({"guard.scheme": scheme, "memory.size": "16GiB"}).storage
    assert storage["counter_bytes"] == counters * MIB
    assert storage["node_bytes"] == pytest.approx(tree * MIB, rel=0.005)


@pytest.mark.parametrize(("scheme", "used", "writes"), [("morphable", 52, 67), ("sc-64", 1, 64)])
def test_the_worst_pattern_overflows_when_the_paper_says(scheme, used, writes):
    assert writes_to_overflow(scheme, used) == writes


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_causes_and_levels_add_up(row, settings):
    result = row("basicmath", PRESSED | settings)
    assert result[list(CAUSES)].sum() == result["protected_cycles"] - result["baseline_cycles"]
    assert result[list(LEVELS)].sum() == result["node_traffic_bytes"]
    assert (result["unverified_cycles"] > 0) == (
        "guard.verify" in settings and settings["guard.scheme"] != "tdx"
    )


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_the_hosts_agree(row, gem5, settings):
    figures = ["protected_cycles", "page_reencryptions", "node_overflows", "unverified_cycles"]
    figures += [*TRAFFIC, PARITY, *LEVELS, *CAUSES]
    ours, theirs = (row("basicmath", PRESSED | settings, backend=b) for b in ("builtin", "gem5"))
    assert dict(ours[figures]) == dict(theirs[figures])


def test_with_no_cache_each_access_moves_one_block_of_each_level(row):
    result = row("crc32", {"guard.scheme": "synergy", "guard.cache.size": 0})
    fills, writebacks = result["guard_fills"], result["dcache_writebacks"]
    # 256 MiB has 2^19 blocks of counters, and then six levels under the root.
    blocks = 64 * (fills + 2 * writebacks)
    assert result["counter_traffic_bytes"] == blocks
    assert list(result[list(LEVELS)]) == [blocks] * 6 + [0] * 2
    assert (result["tag_traffic_bytes"], result[PARITY]) == (0, 8 * writebacks)


def test_a_fill_that_goes_early_is_unverified_for_its_tag_and_its_hash(row, guest):
    settings = {"guard.verify": "speculative", "guard.overlap": True, "dcache.size": "1MiB"}
    result = row(guest("reader"), settings, args=["100"])
    assert result["unverified_cycles"] == (6 + 3) * result["guard_fills"]


def test_a_report_has_levels_overflows_and_speculation(tmp_path):
    axes = {"guard.scheme": ["gcm", "synergy", "morphable"], "guard.verify": "speculative"}
    results = cryptoguard.sweep(workloads="basicmath", settings=PRESSED | axes, out=tmp_path)
    assert results["page_reencryptions"].iloc[2] > 0
    tables = {path.stem: path.read_text() for path in (tmp_path / "tables").glob("*.csv")}
    assert "parity" in tables["traffic"]
    assert "level 1" in tables["levels"]
    assert "gcm" not in tables["levels"]
    assert "morphable" in tables["overflows"]
    assert "gcm" in tables["unverified"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"guard.latency": "soon"}, "a number of cycles or a time"),
        ({"guard.mac_place": "dram"}, "guard.mac_place: unknown value"),
        ({"guard.tag_cache.size": 100}, "whole sets"),
        ({"guard.scheme": "vault", "guard.cache.size": 100}, "whole sets"),
    ],
)
def test_what_makes_no_sense_is_refused(settings, words):
    with pytest.raises(cryptoguard.InputError, match=words):
        resolve(settings)
