"""Normalised performance sets each design against the right run, or leaves a gap."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean

import cryptoguard
from cryptoguard.results.normalized import normalized

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")
MEAN = "geometric mean"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    def swept(settings, workloads=("crc32", "fft")):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("cryptoguard.commands.sweep.write_report", lambda *_: None)
            given = {"measure": "20k", **settings}
            out = tmp_path_factory.mktemp("sweep")
            return cryptoguard.sweep(workloads=workloads, settings=given, out=out)

    return swept


@pytest.fixture(scope="module")
def results(sweep):
    return sweep({"guard.scheme": "xts,gcm,sgx,tdx", "dcache.size": "1KiB,4KiB"})


def table(results, baseline, **options):
    return cryptoguard.report(results, baseline=baseline, **options).set_index("workload")


def cycles(results, scheme, key=None, value=None):
    rows = results[results["scheme"] == scheme]
    return (rows[rows[key] == value] if key else rows)["protected_cycles"].to_numpy(float)


def with_mean(ratios):
    return pytest.approx([*ratios, gmean(ratios)])


@pytest.mark.parametrize("baseline", ["xts", "gcm", "sgx"])
def test_each_design_meets_the_baseline_on_its_own_platform(results, baseline):
    found = table(results, baseline)
    assert (list(found.index), len(found.columns)) == (["crc32", "fft", MEAN], 8)
    for scheme in set(results["scheme"]):
        for size in (1, 4):
            base, own = (cycles(results, s, "dcache.size", 1024 * size) for s in (baseline, scheme))
            assert list(found[f"{scheme}, {size}KiB"]) == with_mean(base / own)


def test_none_is_the_unprotected_run_even_in_older_rows(results):
    rows = results[(results["scheme"] == "gcm") & (results["dcache.size"] == 1024)]
    expected = with_mean(list(rows["baseline_cycles"] / rows["protected_cycles"]))
    assert list(table(rows, "none")["gcm"]) == expected
    assert list(table(rows.assign(normalized_performance=np.nan), "none")["gcm"]) == expected


def test_a_filter_may_leave_the_baseline_out(results):
    found = table(results, "gcm", where={"scheme": "sgx", "dcache.size": 4096})
    assert found.to_dict("list") == {"sgx": list(table(results, "gcm")["sgx, 4KiB"])}


@pytest.mark.parametrize(
    ("key", "values", "pairs"),
    [
        ("guard.engine", "sequential,zhang-4p", {"sequential": ("sequential",) * 2}),
        ("guard.mac_bytes", "8,16", {"8B": (8, 8), "16B": (16, 16)}),
        ("guard.mac_bytes", "own,4", {"4B": (4, 4), "8B": (8, 16)}),
        ("guard.cache.size", "1KiB,8KiB", {"1KiB": (1024, 1024)}),
    ],
)
def test_a_swept_setting_of_the_guard_is_matched(sweep, key, values, pairs):
    results = sweep({"guard.scheme": "gcm,tree", key: values})
    found = table(results, "gcm").rename(columns=lambda name: name.removesuffix("B"))
    for label, (own, base) in pairs.items():
        ratios = cycles(results, "gcm", key, base) / cycles(results, "tree", key, own)
        assert list(found[f"tree, {label}".removesuffix("B")]) == with_mean(ratios)


@pytest.mark.parametrize(
    ("key", "kept", "other"), [("guard.mac_bytes", 16, 8), ("guard.overlap", False, True)]
)
def test_a_baseline_at_another_value_is_no_substitute(sweep, key, kept, other):
    results = sweep({"guard.scheme": "gcm,tree", key: [kept, other]})
    rows = results[(results["scheme"] == "tree") | (results[key] == kept)]
    with pytest.warns(cryptoguard.CryptoGuardWarning, match="compared with nothing"):
        assert list(table(rows, "gcm").isna().sum()) == [0, 0, 3]


def test_one_of_several_baselines_is_not_picked(sweep):
    results = sweep({"guard.scheme": "none,gcm", "guard.engine": "sequential,zhang-4p"})
    assert table(results, "gcm")["none, none"].isna().all()


@pytest.mark.parametrize("how", ["failed", "missing", "another program"])
def test_a_lacking_baseline_leaves_a_gap_and_no_mean(results, how):
    hit = (results["scheme"] + results["workload"] == "gcmfft") & (results["dcache.size"] == 1024)
    rows = {
        "failed": results.assign(status=results["status"].mask(hit, "timeout")),
        "missing": results[~hit],
        "another program": results.assign(program_sha256=results["program_sha256"].mask(hit, "0")),
    }[how]
    with pytest.warns(cryptoguard.CryptoGuardWarning, match="no geometric mean"):
        found = table(rows, "gcm")
    assert list(found["xts, 1KiB"].isna()) == [False, True, True]
    assert found["xts, 4KiB"].notna().all()


def test_layouts_are_paired_and_then_averaged(sweep):
    results = sweep({"guard.scheme": "gcm,tree", "layout": "1..3", "dcache.size": "1KiB"})
    runs = results.pivot(index=["workload", "layout"], columns="scheme", values="protected_cycles")
    ratios = (runs["gcm"] / runs["tree"]).groupby("workload").mean()
    assert list(table(results, "gcm")["tree"]) == with_mean(list(ratios))
    assert table(results.iloc[:-1], "gcm")["tree"].isna().sum() == 2


def test_mixes_of_any_size_share_a_design_and_count_each_core(sweep):
    results = sweep({"guard.scheme": "gcm,tree"}, ["crc32+fft", "crc32+fft+aes"])
    gcm, tree = (results[results["scheme"] == s]["normalized_performance"] for s in ("gcm", "tree"))
    assert list(table(results, "none")["tree"]) == with_mean(list(tree))
    assert list(table(results, "gcm")["tree"]) == with_mean(tree.to_numpy() / gcm.to_numpy())


def test_the_tables_of_traffic_and_ipc(results, tmp_path, monkeypatch):
    monkeypatch.setattr("cryptoguard.reports.drawing.plot.Plot.render", lambda _: {"png": b""})
    rows = results[results["dcache.size"] == 1024]
    cryptoguard.report(rows, baseline="gcm", out=tmp_path)
    row = rows[rows["scheme"] + rows["workload"] == "sgxfft"].iloc[0]

    def read(name, *index):
        return pd.read_csv(tmp_path / "tables" / f"{name}.csv", index_col=list(index))

    for name, column in (("by-workload", "instructions"), ("per-access", "data_traffic_bytes")):
        found = read(f"traffic-{name}", 0, 1)["counters"]["sgx", "fft"]
        assert found == pytest.approx(row["counter_traffic_bytes"] / row[column])
    found = read("ipc", 0).loc["fft", ["MPKI", "unprotected IPC", "sgx IPC"]]
    assert list(found) == pytest.approx(list(row[["llc_mpki", "baseline_ipc", "protected_ipc"]]))
    assert "guard.engine: xts-4p against" in read("normalized-settings", 0)["settings"]["xts"]
    assert "metadata transfers" in read("causes", 0)
    cryptoguard.report(rows, where="scheme=gcm", out=tmp_path)
    assert "tag and group transfers" in read("causes", 0)


def repeated(rows, times, axes):
    """The rows again and again, at the values that each axis gives for the copy's number."""
    many = rows.loc[np.tile(rows.index, times)].reset_index(drop=True)
    copy = pd.Series(many.index // len(rows))
    return many.assign(**{key: value(copy).astype(object) for key, value in axes.items()})


@pytest.mark.parametrize(
    "axes",
    [
        {"guard.queue": lambda n: 1 + n % 100, "guard.engines": lambda n: 1 + n // 100},
        # The baseline ignores this one, so any of its 5,000 designs could serve.
        {"guard.cache.size": lambda n: 64 * (1 + n)},
    ],
)
def test_each_of_ten_thousand_designs_meets_its_own_baseline(sweep, axes):
    many = repeated(sweep({"guard.scheme": "gcm,sgx"}, ["crc32"]), 5000, axes)
    speeds = np.random.default_rng(0).uniform(0.1, 1, len(many))
    found = normalized(many.assign(normalized_performance=speeds), "gcm")
    assert list(found.ratios) == pytest.approx(list(speeds / speeds[::2].repeat(2)))


def test_a_report_of_two_thousand_designs_with_cores(sweep, tmp_path):
    rows = sweep({"guard.scheme": "gcm,sgx"}, ["crc32+fft"])
    many = repeated(rows, 1000, {"skip": lambda n: n})
    many["core1.protected_cycles"] += many.index
    table = cryptoguard.report(many, x="skip", out=tmp_path)
    cores = pd.read_csv(tmp_path / "tables" / "cores.csv")
    second = cores[cores["core"] == 1]
    assert list(second["protected cycles"]) == list(many["core1.protected_cycles"][:1000])
    assert list(second["skip"]) == list(many["skip"][:1000])
    (axes,) = table.attrs["figures"]["chosen"].axes
    assert all(int(each.get_text()) == each.get_position()[0] for each in axes.get_xticklabels())
