"""No file of the user's is replaced, and no row of an earlier sweep goes."""

import gzip
import shutil
from pathlib import Path

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.support.files import read_toml

RELEASED = Path(__file__).parents[1] / "data" / "format-1" / "results.csv"


@pytest.mark.parametrize("name", ["results.csv", "report.html", "tables/overhead.csv"])
def test_a_file_of_the_users_stops_the_sweep_that_needs_its_name(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("my,own\n")
    with pytest.raises(cryptoguard.InputError, match="was not written by CryptoGuard"):
        cryptoguard.sweep(workloads="crc32", out=tmp_path)
    assert (tmp_path / name).read_text() == "my,own\n"


def test_a_second_sweep_keeps_earlier_rows_and_the_users_files(cli, tmp_path):
    (tmp_path / "tables").mkdir()
    own = [tmp_path / "attacks.csv", tmp_path / "tables" / "mine.csv"]
    for path in own:
        path.write_text("my,own\n")
    first = cryptoguard.sweep(workloads="crc32", out=tmp_path)
    cryptoguard.sweep(workloads=["crc32", "ecc"], out=tmp_path)
    assert not (tmp_path / "earlier").exists()

    (tmp_path / "tables" / "overhead.tex").write_text("polished")
    done = cli("sweep", "-w", "crc32", "--set=line=32", "--out", tmp_path)
    assert f"is kept as {tmp_path / 'earlier' / 'results-1.csv'}" in done.stderr
    kept = cryptoguard.load_results(tmp_path / "earlier" / "results-1.csv")
    pd.testing.assert_frame_equal(kept[:1], first)
    assert (tmp_path / "earlier" / "tables-overhead-1.tex").read_text() == "polished"
    assert [path.read_text() for path in own] == ["my,own\n"] * 2


def test_a_folder_of_the_first_release_is_still_ours(tmp_path):
    shutil.copy(RELEASED, tmp_path)
    (tmp_path / "tables").mkdir()
    for name in ("report.html", "tables/overhead.csv", "tables/gone.csv"):
        (tmp_path / name).write_text("old")
    (tmp_path / ".report-files").write_text("tables/overhead.csv\ntables/gone.csv")
    cryptoguard.report(tmp_path)
    assert "crc32" in (tmp_path / "tables" / "overhead.csv").read_text()
    assert not (tmp_path / "tables" / "gone.csv").exists()


def test_the_all_zero_key_survives_a_spreadsheet(tmp_path):
    cells = pd.read_csv(RELEASED, dtype=str, keep_default_na=False)
    cells.assign(**{"guard.key": "0"}).to_csv(tmp_path / "results.csv", index=False)
    assert set(cryptoguard.load_results(tmp_path)["guard.key"]) == {"0" * 32}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a = " + b"[" * 5000 + b"]" * 5000, "nested more than 16"),
        (b"a." * 100 + b"a = 1", "nested more than 16"),
        (b"a = " + b"9" * 5000, "not valid TOML"),
        (gzip.compress(b" " * (5 << 20)), "more than 4 MiB"),
    ],
    ids=["arrays", "tables", "integer", "packed"],
)
def test_a_file_past_a_limit_is_refused(tmp_path, content, message):
    (tmp_path / "e.toml").write_bytes(content)
    with pytest.raises(cryptoguard.InputError, match=message):
        read_toml(tmp_path / "e.toml")


def test_an_endless_file_is_refused(tmp_path):
    with pytest.raises(cryptoguard.InputError, match="more than 4 MiB"):
        cryptoguard.sweep("/dev/zero", out=tmp_path)


def test_a_pattern_that_overflows_is_refused(tmp_path):
    (tmp_path / "w.toml").write_text('program = "p"\nignore_lines = ["a{99999999999999999999}"]')
    with pytest.raises(cryptoguard.InputError, match="is no pattern"):
        cryptoguard.run(tmp_path / "w.toml")


def test_a_blank_cell_is_read_or_named(tmp_path, monkeypatch):
    monkeypatch.setattr("cryptoguard.reports.drawing.Plot.render", lambda _: {"png": b""})
    cells = pd.read_csv(RELEASED, dtype=str, keep_default_na=False)
    refused = set()
    for column in cells:
        blanked = cells.copy()
        blanked.loc[0, column] = ""
        blanked.to_csv(tmp_path / "results.csv", index=False)
        try:
            assert len(cryptoguard.report(tmp_path))
        except cryptoguard.InputError as error:
            assert "row 1: " in str(error)
            assert column in str(error)
            refused.add(column)
    assert {"baseline_cycles", "dcache.size", "status", "workload"} <= refused
    assert "compiler" not in refused
