"""A miss's time by cause, the load on memory, its energy, and all of those over time."""

import random

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.results.columns import MISS_CAUSES

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")
SMALL = {"platform": "cloud", "l2.size": "64KiB", "l3.size": "256KiB", "cores": 1}
SCHEMES = ["xts", "tdx", "gcm", "sgx-mee", "vault", "morphable", "counter-light"]
WAITING = "miss_added_waiting_cycles"


def added(row):
    return row["protected_miss_cycles"] - row["baseline_miss_cycles"]


def random_machine(draw):
    return SMALL | {
        "guard.scheme": draw.choice(SCHEMES),
        "guard.latency": draw.randint(5, 120),
        "memory": draw.choice(["ddr3", "ddr4", "ddr5", "ddr5-4800"]),
        "network.latency": draw.randint(0, 90),
        "far.share": draw.choice([0, 0, 30, 100]),
        "layout": draw.randrange(100),
    }


@pytest.mark.parametrize("seed", range(12))
def test_the_causes_add_up_under_load(row, seed):
    draw = random.Random(seed)
    settings = random_machine(draw) | {"cores": draw.choice([1, 2, 4]), "measure": "40k"}
    found = row(f"{draw.choice(['gups', 'triad', 'zipf', 'btree'])}:1MiB:1G", settings)
    assert found[MISS_CAUSES].sum() == pytest.approx(added(found))
    assert (found[MISS_CAUSES].drop(WAITING) >= 0).all()
    assert 0 < found["baseline_bandwidth_pct"] <= 100 >= found["protected_bandwidth_pct"] > 0


@pytest.mark.parametrize("seed", range(12))
def test_the_guards_own_causes_account_for_a_lone_miss(row, seed):
    """The cache times the miss, and the guard its causes. With no queue, nothing is left over."""
    settings = random_machine(random.Random(seed)) | {"l2.prefetcher": "none"}
    found = row("membench:8MiB:2000:read", settings)
    # Metadata can still close the line's row, or stand before it in a DRAM's queue.
    most = 0.02 if settings["guard.scheme"] in ("xts", "tdx", "counter-light") else 0.3
    assert -0.02 < found[WAITING] / found["baseline_miss_cycles"] < most
    # Each read waits for the last, so the program loses what its misses gain.
    lost = (found["protected_cycles"] - found["baseline_cycles"]) / found["guard_fills"]
    assert added(found) == pytest.approx(lost, rel=0.03, abs=1)


def test_a_cipher_adds_its_latency_to_the_engines_part(row, backend):
    settings = SMALL | {"guard.scheme": "xts", "guard.latency": 90}
    found = row("membench:2MiB:1000:read", settings, backend=backend)
    assert found["miss_added_engine_cycles"] == pytest.approx(90, abs=1)
    assert found["miss_added_transfer_cycles"] == 0
    assert added(found) == pytest.approx(90, abs=6)


def test_a_blocking_cores_misses_hold_all_of_its_loss(row, backend):
    found = row("fft", {"guard.scheme": "xts", "measure": "200k"}, backend=backend)
    assert found["miss_added_engine_cycles"] * found["guard_fills"] == pytest.approx(
        found["added_engine_cycles"]
    )
    assert pd.isna(found["protected_dram_energy_nj"])


def test_a_sampled_run_explains_as_a_whole_one_does(row):
    settings = SMALL | {"guard.scheme": "sc-64", "measure": "4M"}
    whole, sampled = (row("spmv:4MiB:1G", settings | {"sample": s}) for s in ("none", "80k"))
    assert sampled["timing"] == "sampled"
    for run in ("baseline", "protected"):
        for name in ("miss_cycles", "bandwidth_pct", "dram_energy_nj"):
            assert sampled[f"{run}_{name}"] == pytest.approx(whole[f"{run}_{name}"], rel=0.05)
    assert sampled["row_hit_pct"] == pytest.approx(whole["row_hit_pct"], abs=3)


@pytest.mark.parametrize("more", [{}, {"cores": 2, "far.share": 50}, {"cpu": "timing"}])
def test_a_timeline_adds_up_to_its_row_and_changes_nothing(row, backend, tmp_path, more):
    settings = SMALL | {"guard.scheme": "vault", "measure": "60k"} | more
    plain = row("zipf:1MiB:1G", settings, backend=backend)
    found = row("zipf:1MiB:1G", settings, backend=backend, timeline=tmp_path / "t.csv")
    parts = pd.read_csv(tmp_path / "t.csv")
    assert len(parts) == 100
    for name in ("baseline_cycles", "protected_cycles", "counter_traffic_bytes"):
        assert found[name] == plain[name]
    assert parts["protected_time_us"].max() * 3000 == pytest.approx(found["protected_cycles"], 0.02)
    for name in ("counter_traffic_bytes", "protected_dram_energy_nj", "engine_energy_nj"):
        assert parts[name].sum() == pytest.approx(found[name], rel=0.01)


def test_a_timeline_shows_a_change_of_phase(cli, saved, tmp_path):
    calm = "".join(f"2000 {64 * line}\n" for line in range(500))
    busy = "".join(f"10 {64 * line}\n" for line in range(500, 100_500))
    words = ["--trace-format=ramulator", "--set=platform=cloud", "--set=cores=1"]
    done = cli("run", saved(calm + busy, "t.trace"), *words, "--timeline", tmp_path / "t.csv")
    assert done.returncode == 0, done.stderr
    load = pd.read_csv(tmp_path / "t.csv")["baseline_bandwidth_pct"]
    assert load[:45].max() < load[50:].min() / 10
    assert cli("report", tmp_path / "t.csv").returncode == 0
    assert list((tmp_path / "t-report/figures").glob("timeline*.pdf"))


def test_a_sweep_draws_them_all(tmp_path):
    settings = SMALL | {"guard.scheme": ["xts", "counter-light"], "measure": "3M", "sample": "80k"}
    settings |= {"far.share": 50}
    cryptoguard.sweep(workloads=["kv:2MiB:1G"], settings=settings, out=tmp_path, timeline=True)
    drawn = {path.stem for path in (tmp_path / "figures").glob("*.pdf")}
    assert {"miss-added", "miss-latency", "energy"} < drawn
    assert any(name.startswith("timeline") for name in drawn)
    assert len(pd.read_csv(tmp_path / "timeline.csv")) == 200
    assert {"memory-load", "tiers"} < {path.stem for path in (tmp_path / "tables").glob("*.csv")}


@pytest.mark.parametrize("more", [{"measure": "300k"}, {"measure": "3M", "sample": "80k"}])
def test_a_profile_of_an_out_of_order_core_blames_the_table(more):
    settings = SMALL | {"guard.scheme": "xts", "guard.latency": 100} | more
    frame = cryptoguard.profile("btree:2MiB:1G", settings)
    lost = frame.attrs["protected_cycles"] - frame.attrs["baseline_cycles"]
    for _, rows in frame.groupby("view"):
        assert rows["added_cycles"].sum() == pytest.approx(lost, abs=len(rows))
        assert rows["added_cycles"].max() > 0.8 * lost > 0
