"""The last release's rows keep their settings, and the changelog's give its cycles again."""

import re
import tomllib
from pathlib import Path

import pytest

import cryptoguard
from cryptoguard.settings import assignments

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

REPOSITORY = Path(__file__).parents[2]
RELEASE = REPOSITORY / "tests" / "data" / "release-0.2.0"
RUNS = tomllib.loads((RELEASE / "runs.toml").read_text())["runs"]


def settings_to_add(stored):
    """Those of each line of the table whose first cell describes the row."""
    uses = {stored[key] for key in ("platform", "cpu", "memory")}
    lines = re.findall(r"(?m)^\| (.+?) \| (`.+?`) \|", (REPOSITORY / "CHANGELOG.md").read_text())
    words = []
    for subject, added in lines:
        applies = not uses.isdisjoint(re.findall(r"`(.+?)`", subject))
        if "no L2" in subject:
            applies &= not stored["l2.size"]
        if subject.startswith("DRAM"):
            applies = stored["memory"] != "ssram" or ("cores" in subject and stored["cores"] > 1)
        if applies:
            words += re.findall(r"`(.+?)`", added)
    return words


#: The sensor follows a timer, so no setting brings its figures back.
REPEATABLE = {run: index for index, run in enumerate(RUNS) if "sensor" not in run}


@pytest.mark.parametrize("index", REPEATABLE.values(), ids=REPEATABLE)
def test_the_changelogs_settings_give_the_releases_cycles(row, index):
    stored = cryptoguard.load_results(RELEASE).iloc[index]
    workload, *given = RUNS[index].split()
    again = row(workload, assignments([*given, *settings_to_add(stored)]))
    assert (again["engine"], again["instructions"]) == (stored["engine"], stored["instructions"])
    # No setting brings back the cycles that an issue queue lost before 0.8.0.
    moved = 0.05 * (stored["cpu"] == "o3" and stored["backend"] == "builtin")
    for column in ("baseline_cycles", "protected_cycles"):
        assert again[column] == pytest.approx(stored[column], rel=moved, abs=0)


def test_stored_rows_keep_the_values_that_they_were_run_with():
    rows = cryptoguard.load_results(RELEASE)
    for key, value in {
        "frames": "ordered",
        "cpu.store_sets": "stock",
        "region_start": "at-once",
        "memory.part": "stock",
    }.items():
        assert set(rows[key]) == {value}
    assert rows["guard.protect"][0] == "data"
    assert list(rows.loc[2, ["engine", "l2.prefetcher"]]) == ["zhang-4p", "none"]
    assert rows["guard.mac_place"][5] == "ecc"
