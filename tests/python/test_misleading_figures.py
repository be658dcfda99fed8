"""A figure that would mislead is withheld, or comes with a warning."""

import warnings

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.results.cautions import cautions
from cryptoguard.results.designs import Budget, designs


def warning(text):
    return pytest.warns(cryptoguard.CryptoGuardWarning, match=text)


def test_a_program_that_works_until_its_clock_says_stop(row, guest, gem5, tmp_path):
    (tmp_path / "w.toml").write_text(f'program = "{guest("timed")}"\nignore_lines = ["^Score"]')
    result = row(tmp_path / "w.toml", backend="gem5")
    assert result["status"] == "work-differs"
    assert pd.isna(result["overhead_pct"])
    # The built-in clock counts instructions, so both runs do the same.
    assert row(tmp_path / "w.toml")["status"] == "ok"


def test_an_axis_that_no_swept_scheme_uses(cli, tmp_path):
    axes = ["--set=guard.arity=2,4,8", "--set=dcache.size=2k,4k"]
    done = cli("sweep", "-w", "crc32", *axes, "--out", tmp_path)
    said = "guard.arity changes no cycle count: no swept scheme uses it"
    assert done.stderr.count("warning") == 1
    assert f"warning: {said}" in done.stderr
    assert said in (tmp_path / "report.html").read_text()


def test_an_ordinary_sweep_has_no_warning(tmp_path):
    settings = {"guard.scheme": ["none", "gcm", "tree"], "guard.arity": [2, 8]}
    with warnings.catch_warnings():
        warnings.simplefilter("error", cryptoguard.CryptoGuardWarning)
        results = cryptoguard.sweep(workloads="crc32", settings=settings, out=tmp_path)
    assert cautions(results) == []
    assert "negative in 6 of 6 rows (crc32)" in cautions(results.assign(overhead_pct=-0.5))[0]


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({"guard.ranges": "128MiB:256MiB"}, "no timed access reached protected memory in crc32"),
        ({"guard.engine": "software"}, "the engine is the limit in crc32"),
        ({"guard.clock": "100kHz"}, "the engine is the limit"),
        ({"guard.scheme": "xts", "guard.key": "ab" * 24}, "outside NIST SP 800-38E"),
    ],
)
def test_one_run_warns(settings, text):
    with warning(text):
        cryptoguard.run("crc32", settings)


def test_the_series_that_a_plot_leaves_out_are_named(tmp_path):
    settings = {"dcache.size": ["2k", "4k"], "guard.aes_cycles": list(range(10, 26))}
    with warning("leaves out 2 of 16 series, which the table has: 24; 25"):
        cryptoguard.sweep(workloads="crc32", settings=settings, out=tmp_path)
    assert "24; 25" in (tmp_path / "report.html").read_text()


def test_a_workload_or_a_point_given_twice_counts_once(guest, tmp_path):
    for name in ("one", "two"):
        (tmp_path / f"{name}.toml").write_text(f'program = "{guest("heap")}"')
    workloads = ["crc32", "CRC32", tmp_path / "one.toml", tmp_path / "two.toml"]
    with warning("two is another name for one"):
        results = cryptoguard.sweep(
            workloads=workloads, settings={"dcache.size": ["2k", 2048]}, out=tmp_path
        )
    assert list(results["workload"]) == ["crc32", "one", "two"]

    table = cryptoguard.report(tmp_path)
    lines = (tmp_path / "results.csv").read_text().splitlines(keepends=True)
    (tmp_path / "results.csv").write_text("".join([*lines, lines[1]]))
    with warning("1 row.s. repeat"):
        pd.testing.assert_frame_equal(cryptoguard.report(tmp_path), table)


def test_ranges_from_a_profile_hold_for_one_layout(tmp_path):
    ranges = cryptoguard.profile("patricia", protect="stack").attrs["guard.ranges"]
    with pytest.raises(cryptoguard.InputError, match="a layout moves the pages"):
        settings = {"guard.ranges": ranges, "layout": "1..10"}
        cryptoguard.sweep(workloads="patricia", settings=settings, out=tmp_path)
    with warning("from a profile with this layout"):
        cryptoguard.run("patricia", {"guard.ranges": ranges, "layout": 3})


def test_code_that_misses_and_is_not_charged(cli, saved):
    path = saved("".join(f"I  {0x400000 + 4 * n:x},4\n" for n in range(9000)) + " L 9000,8\n")
    data, everything = (cli("run", path, f"--set=guard.protect={each}") for each in ("data", "all"))
    assert "data, not instructions" in data.stdout and "which are not charged" in data.stderr
    assert "data and instructions" in everything.stdout and "not charged" not in everything.stderr


@pytest.mark.parametrize("work", ["read", "copy", "fill"])
def test_only_the_steps_of_membench_count(row, work):
    assert 1 <= row(f"membench:4MiB:1:{work}")["dcache_fills"] <= 18


def test_memory_that_is_hardly_used():
    with warning("memory is hardly used in chase"):
        cryptoguard.run("chase", {"l2.size": "8MiB", "warmup": "1.5M"})


@pytest.mark.parametrize("workload", ["quicksort", "quicksort+fft"])
def test_a_workload_that_ends_before_it_is_measured(workload):
    with warning("than measure asks for"):
        cryptoguard.run(workload, {"measure": "900k"})


def test_rare_layouts_that_lie_far_out(tmp_path):
    with warning("a few layouts of basicmath lie far from the rest"):
        results = cryptoguard.sweep(
            workloads="basicmath", settings={"layout": "1..30"}, out=tmp_path
        )
    spread = cryptoguard.intervals(results).iloc[0]
    assert list(spread[["least_pct", "most_pct"]]) == list(
        results["overhead_pct"].agg(["min", "max"])
    )
    assert f"{spread['most_pct']:.2f}" in (tmp_path / "tables" / "intervals.md").read_text()
    # A few layouts may hold no sign of it.
    assert "10 layouts may miss" in cautions(results[:10])[0]
    assert not any("may miss" in each for each in cautions(results))


@pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")
def test_a_budget_within_the_interval_of_one_workload(tmp_path):
    results = cryptoguard.sweep(
        workloads=["fft", "sha1"], settings={"layout": "1..5"}, out=tmp_path
    )
    fft = cryptoguard.intervals(results).iloc[0]
    budgets = (fft["overhead_pct"] - 20, fft["overhead_pct"] + 0.05, fft["high_pct"] + 0.05)
    verdicts = [designs(results, Budget(each))["meets the budget"][0] for each in budgets]
    assert verdicts == ["on average", "perhaps", "always"]


@pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")
def test_a_design_that_protects_less_pushes_no_other_off_a_front(tmp_path):
    settings = {"guard.ranges": "0:4KiB,0:128MiB,4KiB:64MiB"}
    results = cryptoguard.sweep(workloads="fft", settings=settings, out=tmp_path)
    assert all("on chip" in each for each in designs(results, Budget(99))["on the front of"])


def test_the_silicon_study_refuses_a_window(tmp_path):
    with pytest.raises(cryptoguard.InputError, match="chooses measure itself"):
        cryptoguard.study("silicon", settings={"measure": "20k"}, out=tmp_path)


@pytest.mark.parametrize(
    ("scheme", "key", "value"),
    [("xts", "guard.group", 16), ("gcm", "guard.arity", 4), ("sev", "guard.mac_bytes", 4)],
)
def test_a_setting_that_the_scheme_ignores(scheme, key, value):
    with warning(f"{key} is ignored, since it is no setting of {scheme}"):
        cryptoguard.run("crc32", {"guard.scheme": scheme, key: value})


def test_the_width_of_vaults_macs_acts(row):
    wide, narrow = (row("crc32", {"guard.scheme": "vault", "guard.mac_bytes": n}) for n in (8, 4))
    assert wide["tag_bytes"] == 2 * narrow["tag_bytes"]
