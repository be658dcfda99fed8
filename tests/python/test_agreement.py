"""The built-in back end gives what gem5 gave. benchmarks/agreement.py made the data."""

import csv
import json
from pathlib import Path

import pytest

from cryptoguard.programs.catalog import KERNELS

with (Path(__file__).parents[1] / "data" / "gem5_kernels.csv").open() as file:
    RECORDED = list(csv.DictReader(line for line in file if not line.startswith("#")))

FIGURES = (
    "instructions",
    "dcache_fills",
    "dcache_writebacks",
    "baseline_cycles",
    "protected_cycles",
)


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_gives_exactly_gem5s_figures(row, name):
    points = [each for each in RECORDED if each["workload"] == name]
    assert len(points) >= 8
    for recorded in points:
        result = row(name, json.loads(recorded["settings"]))
        assert result["program_sha256"].startswith(recorded["sha256"]), "the kernel has changed"
        assert [result[key] for key in FIGURES] == [int(recorded[key]) for key in FIGURES]
