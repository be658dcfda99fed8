"""The built-in back end gives what gem5 gave. benchmarks/agreement.py made the data."""

import csv
import json
from pathlib import Path

import pytest

from cryptoguard.programs.catalog import FIRMWARE, KERNELS


def recorded_for(name, file_name):
    with (Path(__file__).parents[1] / "data" / file_name).open() as file:
        rows = csv.DictReader(line for line in file if not line.startswith("#"))
        return [each for each in rows if each["workload"] == name]


FIGURES = (
    "instructions",
    "dcache_fills",
    "dcache_writebacks",
    "baseline_cycles",
    "protected_cycles",
)


@pytest.mark.parametrize("name", [*KERNELS, *FIRMWARE])
def test_a_kernel_gives_exactly_gem5s_figures(row, name):
    points = recorded_for(name, "gem5_firmware.csv" if name in FIRMWARE else "gem5_kernels.csv")
    assert len(points) >= (3 if name in FIRMWARE else 8)
    for recorded in points:
        result = row(name, json.loads(recorded["settings"]))
        assert result["program_sha256"].startswith(recorded["sha256"]), "the kernel has changed"
        assert [result[key] for key in FIGURES] == [int(recorded[key]) for key in FIGURES]


@pytest.mark.parametrize("name", KERNELS)
def test_with_an_l2_and_an_l3_a_kernel_is_within_a_fifth_of_a_percent(row, name):
    points = recorded_for(name, "gem5_outer_caches.csv")
    assert len(points) >= 4
    for recorded in points:
        result = row(name, json.loads(recorded["settings"]))
        expected = [int(recorded[key]) for key in FIGURES]
        assert [result[key] for key in FIGURES] == pytest.approx(expected, rel=0.002, abs=3)
