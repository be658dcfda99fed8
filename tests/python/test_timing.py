"""Whole runs cost what the manual's formulas say, on both hosts."""

import pytest

from cryptoguard.results.columns import CAUSES

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

ONLY = {"guard.accounting": "engine-only"}
#: Big enough that nothing is written back.
ROOMY = {"dcache.size": "1MiB"}
CTR, PRINCE, ASCON = ({"guard.scheme": each} for each in ("ctr", "prince", "ascon"))
#: Longer over a line than any of those three takes.
SLOW_BUS = {"memory.bus_bytes": 1}


def added(result):
    return result["protected_cycles"] - result["baseline_cycles"]


@pytest.mark.parametrize(
    ("settings", "cycles"),
    [
        (ONLY, 19),
        ({}, 19 + 6),
        ({"memory": "sdram"}, 19 + 12),
        ({"guard.overlap": True}, 3 + 6),
        ({**ONLY, "guard.lanes": 1}, 4 + 12 + 4),
        ({**ONLY, "line": 128}, 4 + 12 + 2 + 2),
        ({"line": 16, "guard.group": 64}, 19 + 12 + 6),
        ({**ONLY, "guard.clock": "50MHz"}, 38),
        ({**ONLY, "clock": "3GHz", "guard.clock": "1.5GHz"}, 38),
        ({**ONLY, "clock": "3GHz", "guard.clock": "1GHz"}, 57),
        ({**ONLY, "clock": "3ns", "guard.clock": "6ns"}, 38),
        ({**ONLY, "guard.engines": 4}, 19),
        ({"guard.scheme": "none"}, 0),
        ({"guard.scheme": "zhang"}, 19 + 6),
        ({"guard.scheme": "xts"}, 12 + 12),
        ({"guard.scheme": "ccm"}, 4 + 2 * 5 * 55 + 6),
        ({"guard.scheme": "amp-mp"}, 4 + 20 + 6),
        ({"guard.engine": "compact-gcm"}, 4 + 5 * 55 + 6),
        ({"guard.ranges": "128MiB:256MiB"}, 0),
        ({"guard.mac_place": "ecc"}, 19),
        ({"guard.verify": "speculative"}, 16),
        ({"guard.mac_place": "ecc", "guard.latency": "400ns"}, 40),
        ({"guard.scheme": "sev"}, 12),
        ({"guard.scheme": "tdx"}, 24),
        # The key stream runs beside the line's transfer, which takes 18 cycles.
        (CTR, 4 * 12 - 18 + 1),
        ({**CTR, "guard.overlap": True}, 4 * 12 - 18 + 1),
        ({**CTR, **ONLY, "line": 32}, 2 * 12 - 10 + 1),
        ({**CTR, **SLOW_BUS}, 1),
        ({**CTR, "guard.lanes": 2}, 2 * 12 - 18 + 1),
        ({**CTR, "guard.clock": "50MHz"}, 2 * 4 * 12 - 18 + 2),
        ({**CTR, "guard.latency": 40}, 40 - 18),
        ({**CTR, **SLOW_BUS, "guard.latency": 40}, 1),
        (PRINCE, 1),
        ({**PRINCE, "guard.clock": "25MHz"}, 4 * 8 - 18 + 4),
        ({**PRINCE, "guard.clock": "25MHz", "guard.lanes": 8}, 4),
        (ASCON, 4 + 12 + 4 * 8 + 12 + 6),
        ({**ASCON, **ONLY, "line": 32}, 4 + 12 + 2 * 8 + 12),
        ({**ASCON, **ONLY, "guard.lanes": 4}, 4 + 12 + 4 * 8 + 12),
        ({**ASCON, **ONLY, "guard.aes_cycles": 4}, 4 + 4 + 4 * 3 + 4),
        # However slow the bus, only the first permutation hides behind it.
        ({**ASCON, **ONLY, **SLOW_BUS, "guard.overlap": True}, 4 * 8 + 12),
        ({**ASCON, **ONLY, "guard.overlap": True, "guard.latency": 100}, 100),
    ],
)
def test_each_fill_gains_exactly_its_formula(row, guest, backend, settings, cycles):
    result = row(guest("reader"), ROOMY | settings, args=["1000"], backend=backend)
    assert result["dcache_writebacks"] == 0
    assert result["dcache_fills"] > 500
    assert added(result) == cycles * result["guard_fills"]


@pytest.mark.quick_in_gem5
@pytest.mark.parametrize(
    "settings",
    [
        {},
        ONLY,
        {"line": 16, "guard.group": 64, "guard.overlap": True},
        {"line": 128, "guard.scheme": "tree", "guard.cache.size": 512},
        {"guard.timestamp_bits": 4, "guard.protect": "all"},
        {"guard.reorder": True, "guard.engine": "compact-gcm", "guard.clock": "published"},
    ],
)
def test_the_causes_sum_to_the_measured_difference(row, backend, settings):
    result = row("quicksort", settings, backend=backend)
    assert sum(result[cause] for cause in CAUSES) == added(result) > 0
    assert (result["added_rmw_cycles"] > 0) == bool({"guard.group", "guard.scheme"} & set(settings))
    assert (result["added_rekey_cycles"] > 0) == (
        result["rekeys"] + result["page_reencryptions"] > 0
    )
    assert (result["rekeys"] > 0) == ("guard.timestamp_bits" in settings)


@pytest.mark.parametrize(
    ("counters", "arity", "mac", "levels"),
    # 2^22 groups have 2^19 or 2^16 counter blocks, and the root holds `arity` hashes.
    [("monolithic", 8, 8, 7), ("monolithic", 16, 4, 5), ("split", 4, 16, 8)],
)
def test_a_tree_with_no_cache_moves_what_was_derived(row, backend, counters, arity, mac, levels):
    settings = {
        "scheme": "tree",
        "cache.size": 0,
        "counters": counters,
        "arity": arity,
        "mac_bytes": mac,
    }
    result = row("basicmath", {"guard": settings}, backend=backend)
    fills, writebacks = result["guard_fills"], result["dcache_writebacks"]
    assert writebacks > 0
    assert result["page_reencryptions"] == 0
    assert result["tag_traffic_bytes"] == mac * (fills + writebacks)
    assert result["counter_traffic_bytes"] == 64 * (fills + 2 * writebacks)
    assert result["node_traffic_bytes"] == 64 * (levels - 1) * (fills + 2 * writebacks)


@pytest.mark.parametrize("clock", ["100MHz", "400MHz", "10GHz"])
def test_passing_a_write_back_never_beats_the_baseline(row, guest, backend, clock):
    eager = {"guard.reorder": True, "guard.overlap": True, "guard.clock": clock}
    result = row(guest("alternate"), ONLY | eager, backend=backend)
    assert result["dcache_writebacks"] > 10_000
    assert added(result) >= result["dcache_fills"]


def test_a_run_past_the_end_of_time_is_refused(row, backend, tmp_path):
    (tmp_path / "slow.toml").write_text('base = "zhang-4p"\nmultiply_cycles = 1e9\n')
    slow = {"guard.engine": tmp_path / "slow.toml", "clock": "100kHz"}
    result = row("quicksort", slow, backend=backend)
    assert result["status"] == "time-overflow"
    assert "2^64 ticks" in result["message"]


def test_a_split_counter_that_overflows_reencrypts_its_page(row):
    result = row("blowfish", {"guard.scheme": "tree", "dcache.size": "1KiB"})
    assert result["status"] == "ok"
    assert 0 < result["reencryption_traffic_bytes"] <= result["page_reencryptions"] * 63 * 2 * 64


def test_halt_ends_the_run_and_names_the_group(row, backend):
    result = row(
        "quicksort", {"guard.timestamp_bits": 2, "guard.on_overflow": "halt"}, backend=backend
    )
    assert result["status"] == "timestamp-overflow"
    assert "timestamp overflow at 0x" in result["message"]


def test_every_result_gives_its_storage(row):
    result = row("ecc", {"memory.size": "1GiB"})
    assert (result["timestamp_bytes"], result["tag_bytes"]) == (64 << 20, 256 << 20)
    assert result["onchip_bytes"] == (64 + 2) << 20
    assert row("ecc", {"guard.timestamp_bits": 8})["timestamp_bytes"] == 4 << 20


def test_warmup_leaves_out_its_instructions(row, backend):
    whole, rest = (row("basicmath", {"warmup": n}, backend=backend) for n in (0, 100_000))
    assert whole["instructions"] - rest["instructions"] == 100_000
    assert rest["dcache_fills"] < whole["dcache_fills"]
    assert row("basicmath", {"warmup": "5M"}, backend=backend)["status"] == "too-short"
