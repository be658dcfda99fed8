"""What an earlier version stored opens, though the settings are no longer those that it had."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.results.columns import COLUMNS
from cryptoguard.results.first_release import FIRST_COLUMNS
from cryptoguard.settings.definitions import KEYS
from cryptoguard.settings.kinds import Key
from cryptoguard.support import values

RELEASED = Path(__file__).parents[1] / "data" / "format-1" / "results.csv"


@pytest.fixture
def cells():
    return pd.read_csv(RELEASED, dtype=str, keep_default_na=False)


@pytest.fixture
def newer(monkeypatch):
    """A later version, with two more settings and one more figure."""
    added = {"guard.later": Key(values.count, 3), "later.size": Key(values.size, None, True)}
    for name, key in added.items():
        monkeypatch.setitem(KEYS, name, key)
        monkeypatch.setitem(COLUMNS, name, "object")
    monkeypatch.setitem(COLUMNS, "later_cycles", "Int64")


def test_a_later_setting_has_its_default(newer, tmp_path):
    shutil.copy(RELEASED, tmp_path)
    results = cryptoguard.load_results(tmp_path)
    assert list(results["guard.later"]) == [3] * 4
    assert results["later_cycles"].isna().all()
    table = cryptoguard.report(tmp_path)
    assert list(table.columns) == ["workload", "dcache.size=2KiB", "dcache.size=8KiB"]
    assert "later.size,unset" in (tmp_path / "tables" / "settings.csv").read_text()


def test_older_rows_are_given_their_timing(cells, tmp_path):
    cells = cells.assign(
        backend=["builtin", "gem5", "gem5", "gem5"],
        cpu=["timing", "o3", "o3", "timing"],
        trace_format=["", "", "usimm", "usimm"],
    )
    cells.to_csv(tmp_path / "results.csv", index=False)
    results = cryptoguard.load_results(tmp_path)
    assert list(results["timing"]) == ["exact", "exact", "estimate", "exact"]
    assert set(results["cpu.window"]) == {192}
    assert not results["loop"].any()
    assert results["baseline_ipc"].isna().all()


def test_old_and_new_rows_may_share_a_file(newer, cells, tmp_path):
    cells = cells[cells["dcache.size"] == "2048"]
    later = cells.assign(**{"guard.later": "5", "later.size": "1024", "overhead_pct": "50"})
    pd.concat([cells, later]).to_csv(tmp_path / "results.csv", index=False)
    assert list(cryptoguard.load_results(tmp_path)["guard.later"]) == [3, 3, 5, 5]
    assert list(cryptoguard.report(tmp_path).iloc[0, -2:]) == [pytest.approx(10.617, 1e-3), 50]


def test_a_scheme_that_is_not_installed_keeps_its_settings_apart(cells, tmp_path):
    own = cells.assign(**{"scheme": "mine", "guard.scheme": "mine", "guard.rounds": "7"})
    slower = own.assign(**{"guard.rounds": "12", "overhead_pct": "50"})
    pd.concat([cells, own, slower]).to_csv(tmp_path / "results.csv", index=False)
    assert list(cryptoguard.load_results(tmp_path)["guard.rounds"][::4]) == ["", "7", "12"]
    table = cryptoguard.report(tmp_path).query("workload == 'crc32'")
    assert list(table["guard.scheme"] + " " + table["guard.rounds"]) == [
        "gcm unset",
        "mine 7",
        "mine 12",
    ]
    assert list(table["dcache.size=2KiB"] == 50) == [False, False, True]
    assert 'guard.rounds,"unset, 7, 12"' in (tmp_path / "tables" / "settings.csv").read_text()


@pytest.mark.parametrize("column", ["guard.lanes", "line", "overhead_pct"])
def test_a_column_of_the_first_release_must_be_there(cells, tmp_path, column):
    cells.drop(columns=column).to_csv(tmp_path / "results.csv", index=False)
    with pytest.raises(cryptoguard.InputError, match=f"lacks the column {column}"):
        cryptoguard.load_results(tmp_path)


def test_the_required_columns_are_those_that_the_first_release_wrote(cells):
    assert tuple(cells.columns) == FIRST_COLUMNS
    assert set(FIRST_COLUMNS) <= set(COLUMNS)


def test_a_setting_that_a_scheme_ignored_is_read_as_what_it_had(cells, tmp_path):
    schemes = ["gcm", "tree", "vault", "xts"]
    given = {"guard.mac_bytes": "4", "guard.cache.macs": "True", "guard.tag_cache.size": "1024"}
    older = cells.assign(**{"scheme": schemes, "guard.scheme": schemes, **given})
    newer = older.assign(**{"guard.cache.write": "back"})
    trimmed = older.assign(metadata_reads="0")
    pd.concat([older, newer, trimmed]).to_csv(tmp_path / "results.csv", index=False)
    assert cryptoguard.load_results(tmp_path)[list(given)].to_numpy().tolist() == [
        [16, True, 1024],
        [4, True, 0],
        [8, False, 1024],
        *[[4, True, 1024]] * 9,
    ]
