"""`cryptoguard study`, on platforms small enough to be quick."""

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.results.folder import PAGE
from cryptoguard.settings import declared, resolve
from cryptoguard.studies.baselines import experiments, workloads
from cryptoguard.studies.silicon import models

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

SMALL = {"dcache.size": "4KiB", "l2.size": "16KiB", "guard.cache.size": "2KiB"}


def table(folder, name):
    return pd.read_csv(folder / "tables" / f"{name}.csv")


@pytest.fixture
def few_attacks(monkeypatch):
    monkeypatch.setattr(experiments, "_TRIALS", 5)
    monkeypatch.setattr(experiments, "_VICTIM", "kv:32KiB:2k")


@pytest.fixture
def no_plots(monkeypatch):
    """Drawing takes longer than these runs do, and another test of each study draws."""
    monkeypatch.setattr(Plot, "render", lambda _: {"png": b"", "pdf": b""})


@pytest.fixture
def small_machines(monkeypatch):
    """Caches of 64 KiB, with the footprints in proportion."""
    small = [
        each._replace(
            scale=each.machine.cache_bytes // 2**16,
            settings={**each.settings, "dcache.size": "4KiB"},
        )
        for each in models.MODELS
    ]
    monkeypatch.setattr(models, "MODELS", small)


def test_baselines_covers_every_scheme(tmp_path, few_attacks):
    found = cryptoguard.study("baselines", out=tmp_path, workloads="kv:4MiB:500", settings=SMALL)
    found = found.set_index("scheme")
    for_reading = {name for name, scheme in declared.SCHEMES.items() if scheme["read_only"]}
    assert {*declared.SCHEMES, *declared.PRESETS} - set(found.index) == for_reading
    assert list(found.loc[["sev", "tdx", "vault"], "caught every"]) == [
        "",
        "spoof, relocate",
        "spoof, relocate, replay",
    ]
    assert found.loc["none", "overhead (%)"] == 0
    assert list(table(tmp_path, "order")["order"]) == ["morphable, sc-64, vault"] * 2
    assert table(tmp_path, "tree-sizes")["error (%)"].abs().max() < 0.5

    results = cryptoguard.load_results(tmp_path)
    assert len(results) == len(found)
    platform = results[["platform", "cores", "timing"]].drop_duplicates()
    assert platform.to_numpy().tolist() == [["micro2018", 4, "estimate"]]
    assert not results[["skip", "fast_forward", "warmup", "measure"]].any(axis=None)
    assert "Timing is an estimate" in (tmp_path / PAGE).read_text()
    as_published = results["scheme"][results["guard.variant"] == "artifact"]
    assert set(as_published) == {"vault", "sc-64", "morphable"}


def test_baselines_warms_its_own_workloads_and_gives_the_mean_gaps(
    tmp_path, monkeypatch, few_attacks, no_plots
):
    kernels = [workloads.Kernel("zipf", 2000, 3000, True), workloads.Kernel("triad", 15_000, 4000)]
    monkeypatch.setattr(workloads, "KERNELS", kernels)
    monkeypatch.setattr(workloads, "FOOTPRINT", "256KiB")
    settings = {**SMALL, "cores": 2, "warmup": 500, "measure": 4000}
    overview = cryptoguard.study("baselines", out=tmp_path, settings=settings).set_index("scheme")

    results = cryptoguard.load_results(tmp_path)
    windows = results[["skip", "fast_forward", "instructions"]].drop_duplicates()
    assert windows.to_numpy().tolist() == [[2000, 3000, 8000], [15_000, 4000, 8000]]
    compared = results[results["workload"] == "triad:256KiB"]
    assert set(compared["scheme"]) == {"vault", "sc-64", "morphable", "synergy", "sgx-mee"}

    # No mean of the overview takes in a workload that only some schemes ran.
    ecc = results[results["guard.mac_place"] == "ecc"].set_index(["scheme", "workload"])
    overhead = ecc.loc[("morphable", "zipf:256KiB"), "overhead_pct"]
    assert overview.loc["morphable", "overhead (%)"] == pytest.approx(overhead)

    ratios = ecc.loc["sc-64", "protected_cycles"] / ecc.loc["vault", "protected_cycles"]
    gaps = table(tmp_path, "comparisons").set_index("scheme").loc["vault"]
    assert list(gaps["workload"][2:]) == ["geometric mean", "published mean"]
    expected = [100 * (each - 1) for each in (*ratios, ratios.prod() ** 0.5)]
    assert list(gaps["speed-up (%)"]) == pytest.approx([*expected, -6.4])
    locality = table(tmp_path, "accesses").set_index("scheme").loc["sc-64", "counters and nodes"]
    zipf, triad, mean, published = locality
    assert zipf > triad > 0
    assert (mean, published) == (pytest.approx((zipf + triad) / 2), 0.5)


def test_baselines_compares_long_sampled_runs_unless_told_not_to(
    tmp_path, monkeypatch, few_attacks
):
    kernels = [workloads.Kernel("zipf", 2000, 3000, True), workloads.Kernel("triad", 15_000, 4000)]
    monkeypatch.setattr(workloads, "KERNELS", kernels)
    monkeypatch.setattr(workloads, "FOOTPRINT", "256KiB")
    monkeypatch.setattr(workloads, "AGED", 2_000_000)
    monkeypatch.setattr(workloads, "_MEASURE", {"builtin": 4000})
    monkeypatch.setattr(workloads, "_WARMUP", 500)
    settings = {**SMALL, "cores": 1}
    overview = cryptoguard.study("baselines", out=tmp_path, settings=settings)
    assert "±" not in overview

    results = cryptoguard.load_results(tmp_path)
    aged = results[results["sample"] == "auto"]
    assert set(aged["scheme"]) == {"vault", "sc-64", "morphable", "synergy", "sgx-mee"}
    assert set(results["workload"].drop(aged.index)) == {"zipf:256KiB"}
    assert aged.loc[aged["scheme"] == "sc-64", "page_reencryptions"].max() > 0
    gaps = table(tmp_path, "comparisons").set_index("scheme").loc["vault"]
    assert list(gaps["workload"][:2]) == list(aged["workload"].unique())
    zipf, triad, mean, _ = gaps["±"]
    assert 0 < mean < max(zipf, triad) < 10

    cryptoguard.study("baselines", out=tmp_path, settings={**settings, "sample": "none"})
    assert set(cryptoguard.load_results(tmp_path)["instructions"]) == {4000}
    assert "±" not in table(tmp_path, "comparisons")


@pytest.mark.parametrize("kernel", workloads.KERNELS, ids=lambda each: each.name)
def test_baselines_skips_the_whole_start_up_of_a_kernel(row, kernel):
    """With no start-up left, the markers hold nothing back, so ignoring them changes nothing."""
    window = {"skip": kernel.start_up, "measure": 5000, "guard.scheme": "none"}
    marked, plain = (row(kernel.workload, {**window, "region": each}) for each in ("marked", "all"))
    assert marked["baseline_cycles"] == plain["baseline_cycles"]


def test_the_window_keeps_a_simple_platform_exact():
    window = workloads.KERNELS[0].window("builtin", is_batched=True)
    assert resolve(window).platform["host"] == "batched"
    assert window["warmup"] >= workloads.KERNELS[0].warming


def test_silicon_fits_one_measurement_of_each_machine(tmp_path, small_machines):
    found = cryptoguard.study("silicon", out=tmp_path)
    assert list(found["silicon"].round(1)) == [
        *(0.5, 8.0, 2.2, 7.9),
        *(2.1, 3.0, 10.1, 13.3, 40.6, 2.0, 3.0),
    ]
    fitted = found[found["ours is"] == "fitted"]
    assert list(fitted["machine"]) == ["EPYC 7713P", "Xeon Gold 6326"]
    assert set(fitted["work"]) == {"random read, 64 MiB"}
    assert list(fitted["ours"]) == pytest.approx(list(fitted["silicon"]), rel=0.03)
    assert list(found["error"]) == pytest.approx(list(found["ours"] - found["silicon"]), abs=0.011)
    results = cryptoguard.load_results(tmp_path)
    assert (set(results["cpu"]), set(results["timing"])) == ({"o3"}, {"estimate"})


def test_silicon_takes_a_latency_that_is_given(tmp_path, small_machines, no_plots):
    found = cryptoguard.study("silicon", out=tmp_path, settings={"guard.latency": "30ns"})
    assert set(found["ours is"]) == {"predicted"}
    ours = found.set_index(["machine", "work"])["ours"]
    # About half of these reads miss, and each waits for the last.
    assert ours["EPYC 7713P", "random read, 64 MiB"] == pytest.approx(15, rel=0.15)
    # All of these miss, but as many at once as the load queue's 32 places allow.
    assert 30 / 32 < ours["Xeon Gold 6326", "random read, 16 GiB"] < 30 / 4


@pytest.mark.parametrize("order", ["random", "scan"])
def test_reads_misses_once_in_each_step_and_writes_nothing(row, order):
    found = row(f"reads:3MiB:2000:{order}")
    assert found["status"] == "ok"
    assert found["dcache_fills"] == pytest.approx(2000, rel=0.01)
    assert found["dcache_writebacks"] < 5


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["baseline"], "did you mean 'baselines'"),
        (["baselines", "--set", "guard.scheme=gcm"], "chooses guard.scheme itself"),
        (["baselines", "--set", "cpu=minor"], "use --backend gem5"),
        (["baselines", "-w", "kv:3MiB"], "power of two"),
        (["silicon", "-w", "kv"], "takes no workload"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, tmp_path, words, reason):
    done = cli("study", *words, "--out", tmp_path / "out")
    assert (done.returncode, reason in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "out").exists()
