"""A trace's misses, played through the guard onto gem5's memories."""

import pytest

import cryptoguard
from trace_files import KINDS, sample

pytestmark = [
    pytest.mark.quick,
    pytest.mark.usefixtures("gem5"),
    pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning"),
]

FIGURES = ["baseline_cycles", "protected_cycles", "guard_fills", "engine_busy_cycles"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scheme", ["gcm", "morphable"])
def test_a_blocking_replay_equals_the_built_in_one(row, tmp_path, kind, scheme):
    (tmp_path / "t").write_bytes(sample(kind).data)
    ours, theirs = (
        row(tmp_path / "t", {"guard.scheme": scheme}, backend=host) for host in ("builtin", "gem5")
    )
    assert list(theirs[FIGURES]) == list(ours[FIGURES])


def test_a_long_run_of_writes_waits_for_memory(row, tmp_path):
    (tmp_path / "t").write_text("".join(f"1 W {64 * line:#x}\n" for line in range(3200)))
    ours, theirs = (row(tmp_path / "t", backend=host) for host in ("builtin", "gem5"))
    assert list(theirs[FIGURES]) == list(ours[FIGURES])
    assert theirs["baseline_cycles"] > 3200 * 18


@pytest.mark.parametrize("memory", ["ddr4", "hbm2"])
def test_mshrs_bound_the_reads_in_flight(row, tmp_path, memory):
    (tmp_path / "t").write_text("".join(f"0 {64 * line}\n" for line in range(4000)))
    settings = {"platform": "modern", "memory": memory, "guard.engine": "own", "guard.engines": 1}
    one, two, many = (
        row(tmp_path / "t", {**settings, "mshrs": count}, backend="gem5") for count in (1, 2, 16)
    )
    assert 0.45 < two["baseline_cycles"] / one["baseline_cycles"] < 0.6
    assert many["baseline_cycles"] < two["baseline_cycles"] / 2
    # The engine takes a line in 19 cycles, however many wait for it.
    assert many["protected_cycles"] >= 4000 * 19


def test_reads_that_depend_on_each_other_do_not_overlap(row, tmp_path):
    modern = {"platform": "modern"}
    cryptoguard.trace("membench:1MiB:20000:read", {**modern, "skip": 150_000}, out=tmp_path / "t")
    few, many = (row(tmp_path / "t", {**modern, "mshrs": n}, backend="gem5") for n in (2, 16))
    assert many["baseline_cycles"] > 0.95 * few["baseline_cycles"]


def test_the_control_equals_its_baseline_under_load(row, tmp_path):
    (tmp_path / "t").write_bytes(sample("usimm", 20_000).data)
    result = row(tmp_path / "t", {"platform": "modern", "guard.scheme": "none"}, backend="gem5")
    assert abs(result["overhead_pct"]) < 0.3
