"""The reproduction's page, from the files that its studies left."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.reports import costs
from cryptoguard.reports.attack_table import attack_table
from cryptoguard.reports.engine_table import engine_tables
from cryptoguard.reports.overhead import overhead_plot, overhead_table
from cryptoguard.reports.page import Section, write_page
from cryptoguard.reports.provenance import provenance
from cryptoguard.results.files import ATTACKS, load_results
from cryptoguard.settings import resolve
from cryptoguard.studies.zhang2021 import bridge, engine_figures, table_1
from cryptoguard.studies.zhang2021.bus_picture import bus_picture
from cryptoguard.support.errors import InputError

BUS_WORKLOAD = "patricia"

_LITERAL = {"line": 16, "guard.group": 64}
TABLE_1_VARIANTS: dict[str, dict[str, Any]] = {
    "engine-only": {"guard.accounting": "engine-only"},
    "full": {},
    "16-byte lines, engine-only": {**_LITERAL, "guard.accounting": "engine-only"},
    "16-byte lines, full": _LITERAL,
}


def study_file(directory: Path, name: str) -> Path:
    return directory / "studies" / f"{name}.csv"


def bus_dumps(directory: Path) -> dict[str, Path]:
    return {scheme: directory / "studies" / f"memory-{scheme}.jsonl" for scheme in ("none", "gcm")}


def is_reproduction(directory: Path) -> bool:
    """A later sweep into the same directory takes the attacks away or replaces the results."""
    if not study_file(directory, "table1").is_file() or not (directory / ATTACKS).is_file():
        return False
    columns = ["workload", "program_sha256", "simulator", "protected_cycles"]
    full = _variants(load_results(study_file(directory, "table1")))["full"][columns]
    results = load_results(directory)
    return len(results) == 4 * len(full) and len(results[columns].merge(full)) >= len(full)


def _variants(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    variants = {}
    for label, settings in TABLE_1_VARIANTS.items():
        point = resolve(settings)
        same = [results[key] == point[key] for key in ("line", "guard.accounting")]
        variants[label] = results[same[0] & same[1]]
    return variants


def write_reproduction_report(directory: Path) -> None:
    sizes = load_results(directory)
    studies = {
        name: load_results(study_file(directory, name)) for name in ("table1", "lanes", "engines")
    }
    if any((frame["status"] != "ok").any() for frame in (sizes, *studies.values())):
        raise InputError(f"some runs in {directory} failed; run reproduce again")
    variants = _variants(studies["table1"])
    # An older directory may lack these runs, and one of MiBench lacks the second.
    paths = [study_file(directory, name) for name in ("bridge", "firmware")]
    further = [load_results(path) for path in paths if path.is_file()]
    by_workload = costs.variants_of(variants["full"])

    sections = [
        Section("Table 1: overhead with 8 KiB caches", table_1.parts(variants)),
        *(
            [Section("From our figure to the paper's", bridge.parts(variants, *further))]
            if further
            else []
        ),
        Section(
            "Figure 12: overhead against D-cache size",
            [overhead_plot(sizes), overhead_table(sizes)],
        ),
        Section(
            "Table 2: the three attacks",
            [
                "Each trial changes a written group in off-chip memory, and is scored when that "
                "group is next fetched. The last two rows are controls that must fail: in the "
                "last, the attacker replays a copy that is exactly 256 write-backs old. The zhang "
                "scheme catches these blind attacks, as the paper reports, but it is insecure: "
                "an attacker who knows some plaintext can forge its tags.",
                attack_table(directory / ATTACKS, "table2"),
            ],
        ),
        Section(
            "Where the added cycles go",
            [
                "Each cause is counted as fills pass through the guard, apart from the cycle "
                "counts, so their sum is a check. Waiting is time spent behind a write-back, "
                "less what the baseline spends so.",
                *costs.causes(list(variants.items()), "variant"),
                *costs.causes(by_workload, "workload, under full accounting", "causes-by-workload"),
            ],
        ),
        Section("What the bus shows", [bus_picture(BUS_WORKLOAD, bus_dumps(directory))]),
        Section(
            "Figure 13: the engines", [*engine_figures.cycles_against_blocks(), *engine_tables()]
        ),
        Section("Overhead against lanes", engine_figures.overhead_against_lanes(studies["lanes"])),
        Section("Overhead against area", engine_figures.overhead_against_area(studies["engines"])),
        provenance(sizes),
    ]
    write_page(directory, "Zhang et al. 2021, run again by CryptoGuard", sections)
