import re

import pytest

import cryptoguard
from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Limits
from cryptoguard.execution.planning import Planner
from cryptoguard.programs.catalog import bundled
from cryptoguard.settings import KEYS, assignments, guard_parameters, resolve


@pytest.mark.parametrize(
    ("key", "spellings"),
    [
        (
            "dcache.size",
            ["8KB", "8kB", "8 KiB", "8k", "8192", 8192, 8192.0, "0x2000", "8\u00a0kb", "8_192"],
        ),
        ("clock", ["100MHz", "100 mhz", "0.1GHz", "10ns", "1e8", 100_000_000]),
        ("guard.overlap", [True, "TRUE", "yes", "on", 1]),
        ("guard.accounting", ["engine-only", "Engine_Only", " engine only "]),
        ("guard.engine", ["satoh-8p", "Satoh_8P"]),
        ("guard.engines", ["per-channel", "Per_Channel"]),
        ("guard.engines", [2, "2", 2.0]),
        ("warmup", [1_500_000, "1.5M", "1500k", "1 500 000", "1.5e6"]),
        ("guard.key", ["ab" * 16, "0x" + "AB" * 16, " ".join(["ab"] * 16)]),
    ],
)
def test_ordinary_spellings_mean_the_same(key, spellings):
    first, *others = (resolve({key: each}) for each in spellings)
    assert all(other == first for other in others)


def test_keys_are_found_in_any_case_and_with_any_separator():
    expected = resolve({"dcache.size": "2k", "guard.timestamp_bits": 8})
    assert resolve({"DCache_Size": "2k", "Guard": {"timestamp-bits": 8}}) == expected


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("dcahce.size=8k", "did you mean 'dcache.size'"),
        ("scheme=gcm", "did you mean 'guard.scheme'"),
        ("guard.scheme=gmc", "guard.scheme: unknown value 'gmc'"),
        ("dcache.size", "not KEY=VALUE"),
        ("dcache.size=3KiB", "power of two"),
        ("dcache.size=8", "less than one set"),
        ("dcache.size=-8k", "not a size"),
        ("dcache.size=8,192", "not a size"),
        ("dcache.size=32", "less than one set"),
        ("clock=100", "such as 100MHz"),
        ("guard.group=32", "group (32 bytes) must be a power of two from the line size (64 bytes)"),
        ("guard.key=1234", "32, 48 or 64 hex digits"),
        ("guard.timestamp_bits=33", "from 1 to 32"),
        ("guard.ranges=0:1GiB", "goes past the 256MiB"),
        ("guard.ranges=0:100", "whole groups"),
        ("guard.ranges=0:8k+4k:12k", "overlaps"),
        ("guard.lanes=1 6", "not a whole number"),
        ("guard.engines=0", "from 1 to 256"),
        ("cpu.width=17", "from 1 to 16"),
        ("cpu.window=8", "from 16 to 1024"),
        ("l2.prefetcher=stride", "needs l2.size"),
        ("loop=true", "loop needs measure"),
        ("memory.channels=2", "ssram has one channel"),
    ],
)
def test_a_wrong_setting_is_named(word, message):
    with pytest.raises(cryptoguard.InputError, match=re.escape(message)):
        resolve(assignments([word]))


def test_settings_that_conflict_are_refused():
    with pytest.raises(cryptoguard.InputError, match="set twice"):
        assignments(["line=16", "LINE=32"])
    with pytest.raises(cryptoguard.InputError, match=r"needs guard\.protect=all"):
        resolve({"l2.size": "1MiB", "guard.protect": "data"})
    with pytest.raises(cryptoguard.InputError, match="32-bit addresses"):
        resolve({"guard.scheme": "zhang", "memory.size": "8GiB"})


@pytest.mark.parametrize(
    "word", ["cpu=minor", "cpu=o3 dcache.size=0", "loop=on measure=9 icache.size=0"]
)
def test_the_builtin_back_end_sends_the_rest_to_gem5(word):
    with pytest.raises(cryptoguard.InputError, match="use --backend gem5"):
        cryptoguard.run("ecc", assignments(word.split()))


def test_what_is_given_wins_over_a_preset():
    point = resolve({"platform": "modern", "guard.scheme": "sgx", "guard.arity": 4, "cpu": "minor"})
    assert (point["cpu"], point["clock"], point.guard["scheme"]) == ("minor", "3GHz", "tree")
    assert (point["guard.arity"], point["guard.counters"]) == (4, "monolithic")


def test_micro2018_is_server_with_narrower_cores():
    ours, server = (resolve({"platform": name}).settings for name in ("micro2018", "server"))
    changed = {key: value for key, value in ours.items() if value != server[key]}
    assert changed == {"platform": "micro2018", "cpu.width": 4}


def test_a_file_can_hold_the_cpu_beside_its_width(tmp_path):
    (tmp_path / "p.toml").write_text('cpu.type = "o3"\ncpu.width = 2')
    point = resolve({"platform": tmp_path / "p.toml"})
    assert (point["cpu"], point["cpu.width"]) == ("o3", 2)


def test_ranges_reach_a_system_of_the_users_own():
    assert "protected_ranges" not in guard_parameters({})
    given = guard_parameters({"guard.ranges": "0:1MiB+2GiB:3GiB", "guard.clock": "1.5GHz"})
    assert given["protected_ranges"] == [(0, 1 << 20), (2 << 30, 3 << 30)]
    assert given["engine_clock"] == "666.666666667ps"


def test_points_that_differ_in_any_setting_share_no_stored_measurement():
    base = {"guard.scheme": "tree", "memory": "ddr4"}
    others = {
        **{key: 2 * value for key, value in resolve(base).settings.items() if type(value) is int},
        **{key: not value for key, value in resolve(base).settings.items() if type(value) is bool},
        **{"platform": "modern", "cpu": "o3", "memory": "sdram", "l2.size": "64k", "warmup": 1},
        **{"region": "all", "skip": 1, "measure": 1, "layout": 1, "fast_forward": 1},
        **{"frames": "random", "region_start": "at-once", "sample": "auto"},
        **{"cpu.store_sets": "stock", "memory.part": "stock"},
        # These two periods round to the same picosecond as the default's.
        **{"clock": "100.001MHz", "guard.clock": "100.001MHz", "guard.issue_cycles": 5},
        **{"guard.scheme": "gcm", "guard.engine": "satoh-8p", "guard.protect": "data"},
        **{"guard.accounting": "engine-only", "guard.on_overflow": "halt", "guard.key": "ab" * 16},
        **{"guard.ranges": "0:1MiB", "guard.counters": "monolithic", "guard.timestamp_bits": 8},
        **{"guard.mac_place": "ecc", "guard.verify": "speculative", "guard.latency": "40ns"},
        **{"guard.tag_cache.size": "1k", "guard.nodes": "uniform"},
        **{"guard.variant": "artifact", "guard.cache.write": "through"},
    }
    serial = {"memory.latency": 3, "memory.bus_bytes": 8, "dcache.write": "through"}
    serial["host"] = "events"
    del others["l3.size"], others["loop"]
    chip = {"idle": "main", "ends_in": "main", "dcache.holds": "data", "measure": "1ms"}
    # Energy is worked out afterwards, so the powers share their runs.
    rest = {"l3.size", "loop", "l2.prefetcher", "power.active", "power.sleep"}
    far = {"far.share": 25, "far.latency": "90ns", "far.bandwidth": "8GB/s", "far.memory": "ddr5"}
    far |= {"far.channels": 2, "far.scheme": "xts"}
    others |= {"far.share": 50, "network.latency": 9, "guard.fall_back_pct": 30}
    assert others.keys() | serial.keys() | chip.keys() | far.keys() | rest == KEYS.keys()
    planner = Planner(choose_backend("builtin"), Limits())
    points = [base, *({**base, key: value} for key, value in others.items())]
    points += [{**base, "far.share": 50, key: value} for key, value in far.items()]
    points += [{"guard.scheme": "tree"}]
    points += [{"guard.scheme": "tree", key: value} for key, value in serial.items()]
    points += [{**base, "l2.size": "64k", "l3.size": "1M"}]
    points += [{**base, "l2.size": "64k", "l2.prefetcher": "stride"}]
    points += [{**base, "measure": 1, "loop": True}, {"platform": "mcu"}]
    points += [{"platform": "mcu", key: value} for key, value in chip.items()]
    keys = {planner.pair(bundled("ecc"), resolve(each))[1].key for each in points}
    assert len(keys) == len(points)


def test_a_sweep_takes_both_kinds_of_engine_count(tmp_path):
    axis = {"guard.engines": [1, 2, "per-channel"]}
    cryptoguard.sweep(workloads="crc32", settings=axis, out=tmp_path)
    assert list(cryptoguard.load_results(tmp_path)["guard.engines"]) == axis["guard.engines"]
    assert cryptoguard.report(tmp_path).shape[1] == 4
