"""Far memory, and the platform cloud."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.settings import resolve
from cryptoguard.settings.guard import each_guard

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")
servers = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "servers.py"))
)

SMALL = {"platform": "cloud", "l2.size": "64KiB", "l3.size": "256KiB", "cores": 1}
CHASE = "membench:2MiB:1000:read"
CASES = pytest.mark.parametrize("index", range(len(servers.CASES)))


@CASES
def test_the_estimate_is_near_gem5s_record(index):
    ours = servers.measure(servers.CASES[index], "builtin")
    theirs = pd.read_csv(servers.RECORD).iloc[index]
    for run in ("baseline", "protected"):
        assert ours[f"{run}_miss_cycles"] == pytest.approx(theirs[f"{run}_miss_cycles"], rel=0.08)
        name = f"{run}_dram_energy_nj"
        assert ours[name] == pytest.approx(theirs[name], rel=0.11)
    assert ours["row_hit_pct"] == pytest.approx(theirs["row_hit_pct"], abs=4)


@CASES
def test_the_record_is_what_gem5_gives(gem5, index):
    found = pd.Series(servers.measure(servers.CASES[index], "gem5"))[servers.COMPARED]
    recorded = pd.read_csv(servers.RECORD).iloc[index][servers.COMPARED]
    assert list(found) == pytest.approx(list(recorded), rel=0.01)


def test_cloud_is_as_slow_as_the_measured_machine_when_idle():
    assert servers.loaded_read(100, None)[1] == pytest.approx(servers.MEASURED[100][0], rel=0.02)


@pytest.mark.parametrize(
    ("key", "more"), [("network.latency", {}), ("far.latency", {"far.share": 100})]
)
def test_a_longer_way_adds_just_its_time(row, backend, key, more):
    near, far = (row(CHASE, SMALL | more | {key: f"{ns}ns"}, backend=backend) for ns in (20, 120))
    for name in ("baseline_miss_cycles", "protected_miss_cycles"):
        # A steady chain of reads meets the refreshes at a phase of its own.
        assert far[name] - near[name] == pytest.approx(300, abs=20)


@pytest.mark.parametrize("share", [10, 50, 100])
def test_the_share_of_the_traffic_is_far(row, backend, share):
    found = row(CHASE, SMALL | {"far.share": share, "guard.scheme": "xts"}, backend=backend)
    near, far = found["protected_near_bytes"], found["protected_far_bytes"]
    assert near + far == pytest.approx(64 * (found["guard_fills"] + found["guard_writes"]), 0.01)
    assert 100 * far / (near + far) == pytest.approx(share, abs=7)


def test_each_tier_has_its_own_scheme(row, backend):
    settings = SMALL | {"far.share": 50, "guard.scheme": "xts", "far.scheme": "gcm"}
    found = row(CHASE, settings, backend=backend)
    assert found["protected_near_bytes"] == pytest.approx(found["baseline_near_bytes"], rel=0.02)
    assert found["protected_far_bytes"] == pytest.approx(2 * found["baseline_far_bytes"], rel=0.02)


@pytest.mark.parametrize(("scheme", "slowdown"), [("xts", 1), ("gcm", 2)])
def test_a_link_limits_a_stream_and_carries_a_tag_as_a_line(row, backend, scheme, slowdown):
    settings = SMALL | {"far.share": 100, "far.bandwidth": "2GB/s", "guard.scheme": scheme}
    found = row("triad:1MiB:1G", settings | {"measure": "60k"}, backend=backend)
    assert 90 < found["baseline_bandwidth_pct"] < 101 > found["protected_bandwidth_pct"] > 90
    assert found["protected_cycles"] / found["baseline_cycles"] == pytest.approx(slowdown, 0.06)


def test_a_private_l2_is_each_cores_own(row, backend):
    settings = {"platform": "modern", "cores": 4, "l2.size": "256KiB", "warmup": "60k"}
    shared, private = (
        row("gups:128KiB:1G", settings | {"measure": "20k", "l2.private": each}, backend=backend)
        for each in (False, True)
    )
    assert private["guard_fills"] < shared["guard_fills"] / 4


def test_the_tiers_share_no_key():
    point = resolve(SMALL | {"far.share": 50, "guard.scheme": "gcm"})
    assert len({each["key"] for each in each_guard(point.guard)}) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"far.share": 50}, "set platform=cloud"),
        (SMALL | {"far.latency": "100ns"}, "far.share"),
        (SMALL | {"far.share": 101}, "from 0 to 100"),
        (SMALL | {"far.share": 50, "frames": "ordered"}, "random frames"),
        (SMALL | {"far.share": 50, "far.latency": "5us"}, "900ns"),
        (SMALL | {"far.share": 50, "far.bandwidth": "1MB/s"}, "100MB/s"),
        (SMALL | {"far.share": 50, "line": 32}, "at least 64"),
        (SMALL | {"far.share": 50, "far.scheme": "gmc"}, "gcm"),
    ],
)
def test_far_memory_that_cannot_be_is_refused(settings, message):
    with pytest.raises(cryptoguard.InputError, match=message):
        cryptoguard.run("crc32", settings)
