"""Layouts move a program alike on both hosts, and give each figure an interval."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cryptoguard
from cryptoguard.results.intervals import ties

FIGURES = ["instructions", "baseline_cycles", "protected_cycles", "dcache_fills"]


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    out = tmp_path_factory.mktemp("layouts")
    axes = {"layout": "1..5", "guard.scheme": ["gcm", "zhang", "xts"]}
    with pytest.warns(cryptoguard.CryptoGuardWarning, match="insecure"):
        return out, cryptoguard.sweep(workloads=["fft", "basicmath"], settings=axes, out=out)


@pytest.mark.parametrize(
    ("name", "libc", "settings"),
    [
        *(("heap", "glibc", {"layout": seed, "dcache.size": "16k"}) for seed in (1, 2, 3)),
        ("heap", "musl", {"layout": 4, "memory.size": "16MiB", "guard.scheme": "tree"}),
        ("mix", "glibc", {"layout": 2**62, "skip": 5000, "dcache.size": "32k"}),
    ],
    ids=str,
)
def test_the_hosts_agree(row, guest, gem5, name, libc, settings):
    ours, theirs = (row(guest(name, libc), settings, backend=b) for b in ("builtin", "gem5"))
    assert list(ours[FIGURES]) == list(theirs[FIGURES])


def test_a_layout_moves_the_stack_the_heap_and_the_frames(row, guest, tmp_path):
    stacks, heaps, frames = set(), set(), set()
    for seed in range(4):
        row(guest("addresses", "glibc"), {"layout": seed}, stdout=tmp_path / "out")
        stack, heap = (tmp_path / "out").read_text().split()
        stacks.add(stack)
        heaps.add(heap)
        profile = cryptoguard.profile("quicksort", {"layout": seed}, protect="records")
        frames.add(profile.attrs["guard.ranges"])
    assert len(stacks) == len(heaps) == len(frames) == 4


def test_a_layout_is_refused_for_another_isa(guest, gem5):
    with pytest.raises(cryptoguard.InputError, match="RV64|another ISA"):  # noqa: RUF043
        cryptoguard.run(guest("threads", "x86"), {"layout": 1}, backend="gem5")


def test_the_intervals_are_students(swept):
    out, results = swept
    found = cryptoguard.intervals(results).set_index(["guard.scheme", "workload"])
    table = pd.read_csv(out / "tables" / "overhead.csv", index_col="workload")
    rows = results[results["scheme"] == "gcm"].pivot_table("overhead_pct", "layout", "workload")
    for name, samples in (("fft", rows["fft"]), ("arithmetic mean", rows.mean(axis=1))):
        low, high = stats.ttest_1samp(samples, 0).confidence_interval(0.95)
        assert list(found.loc["gcm", name]) == pytest.approx(
            [5, samples.mean(), low, high, samples.min(), samples.max()]
        )
        cells = table.loc[name, ["guard.scheme=gcm", "guard.scheme=gcm ±"]]
        assert list(cells) == pytest.approx([samples.mean(), (high - low) / 2])
        assert high > low


def test_the_report_names_the_designs_that_it_cannot_tell_apart(swept):
    out, _ = swept
    assert "cannot be told apart" in (out / "report.html").read_text()
    assert pd.read_csv(out / "tables" / "ties.csv").iloc[:, :2].to_numpy().tolist() == [
        ["gcm", "zhang"]
    ]


def test_a_tie_is_what_a_paired_test_does_not_reject():
    rng = np.random.default_rng(1)
    samples = pd.DataFrame(rng.normal(size=(12, 6)) + np.arange(12)[:, None] / 3)
    unsampled = pd.Series(np.nan, samples.index)
    tied = {frozenset(pair) for pair in ties(samples, unsampled).iloc[:, :2].to_numpy()}
    pairs = [(a, b) for a in range(12) for b in range(a)]
    rows = samples.to_numpy()
    kept = {frozenset(p) for p in pairs if stats.ttest_rel(rows[p[0]], rows[p[1]]).pvalue > 0.05}
    assert tied == kept
    assert 0 < len(tied) < len(pairs)


def test_a_budget_within_an_interval_is_not_called_met(swept):
    out, results = swept
    mean = results[results["scheme"] == "gcm"]["overhead_pct"].mean()
    verdicts = cryptoguard.report(out, budget=mean + 0.01).set_index("guard.scheme")
    assert verdicts["meets the budget"]["gcm"] == "perhaps"


def test_a_failed_layout_leaves_no_interval(swept):
    _, results = swept
    failed = results.assign(status=results["status"].mask(results["layout"] == 3, "timeout"))
    assert cryptoguard.intervals(failed)["overhead_pct"].isna().all()


@pytest.mark.parametrize("given", ["9..1", "1..999999999"])
def test_a_range_that_is_none_is_refused(tmp_path, given):
    with pytest.raises(cryptoguard.InputError, match="must rise"):
        cryptoguard.sweep(settings={"layout": given}, out=tmp_path)
