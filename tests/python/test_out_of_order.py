"""The event-driven host against gem5's O3, and against the batched host's interpreter."""

from pathlib import Path

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.settings import assignments

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

RECORDED = pd.read_csv(Path(__file__).parents[1] / "data" / "gem5_out_of_order.csv")
SCHEMES = ["xts", "gcm", "sc-64", "morphable"]


@pytest.mark.parametrize("cores", [1, 4])
def test_estimates_are_within_the_manuals_bounds_of_gem5(cores):
    slowdowns, baselines = [], []
    for _, theirs in RECORDED[RECORDED["cores"] == cores].iterrows():
        settings = assignments(theirs["settings"].split())
        for scheme in SCHEMES:
            ours = cryptoguard.run(theirs["workload"], {**settings, "guard.scheme": scheme}).iloc[0]
            assert ours["program_sha256"].startswith(theirs["sha256"]), "record gem5's again"
            baseline = ours["baseline_cycles"] / theirs["baseline"]
            baselines.append(abs(baseline - 1))
            slowdowns.append(abs(ours["protected_cycles"] / theirs[scheme] / baseline - 1))
    assert len(slowdowns) >= 12 * len(SCHEMES)
    assert sum(slowdowns) / len(slowdowns) < 0.03
    assert max(slowdowns) < 0.05
    assert sum(baselines) / len(baselines) < 0.15


@pytest.mark.parametrize("name", ["corners", "mix", "heap"])
def test_no_wrong_path_changes_what_a_program_does(row, guest, tmp_path, name):
    batched, events = (
        row(guest(name), settings, stdout=tmp_path / str(index))
        for index, settings in enumerate(({}, {"platform": "modern"}))
    )
    assert (events["status"], events["timing"]) == ("ok", "estimate")
    assert events["instructions"] == batched["instructions"]
    assert (tmp_path / "1").read_bytes() == (tmp_path / "0").read_bytes()


@pytest.mark.parametrize("name", ["quicksort", "patricia"])
def test_an_in_order_core_has_the_batched_hosts_cycles(row, name):
    batched, events = (row(name, {"guard.queue": entries}) for entries in (64, 63))
    assert (batched["timing"], events["timing"]) == ("exact", "estimate")
    for column in ("baseline_cycles", "protected_cycles", "dcache_fills", "dcache_writebacks"):
        assert abs(events[column] - batched[column]) <= 1


def test_a_full_issue_queue_still_hides_a_hit_in_the_l2(row, guest):
    settings = {"platform": "modern", "l2.size": "2MiB", "warmup": "1M"}
    near, far = (row(guest("gather"), {**settings, "dcache.size": n}) for n in ("512KiB", "32KiB"))
    assert far["dcache_fills"] > 10_000 > 10 * near["dcache_fills"]
    assert far["baseline_cycles"] < 1.1 * near["baseline_cycles"]
