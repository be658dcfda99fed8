"""A figure that would mislead is withheld, or comes with a warning."""

import warnings

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.results.cautions import cautions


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
