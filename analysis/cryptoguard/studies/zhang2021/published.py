"""Table 1 of Zhang et al., Micromachines 12(5):560, 2021 (doi:10.3390/mi12050560)."""

from __future__ import annotations

from typing import NamedTuple


class Row(NamedTuple):
    instructions: int | None
    icache_hit_pct: float
    dcache_read_hit_pct: float
    dcache_write_hit_pct: float
    baseline_cpi: float
    protected_cpi: float
    overhead_pct: float


TABLE_1 = {
    "AES": Row(22170, 98.97, 99.84, 99.65, 3.52, 3.62, 2.84),
    "basicmath": Row(26515, 98.08, 98.63, 98.57, 2.64, 2.73, 3.41),
    "bitcount": Row(19684, 97.95, 96.47, 95.92, 1.67, 1.71, 2.40),
    "blowfish": Row(19128, 97.67, 97.70, 97.44, 3.54, 3.60, 1.69),
    "CRC": Row(18941, 99.49, 98.38, 97.65, 1.72, 1.76, 2.33),
    "FFT": Row(13506, 95.62, 98.45, 98.16, 2.39, 2.43, 1.67),
    "OpenECC": Row(56313, 99.14, 99.12, 98.58, 3.18, 3.34, 5.03),
    "patricia": Row(23130, 97.68, 97.06, 96.39, 1.64, 1.69, 3.05),
    "quicksort": Row(6707, 99.12, 98.89, 98.67, 1.86, 1.88, 1.08),
    "SHA1": Row(20455, 98.65, 99.32, 99.21, 2.35, 2.42, 2.98),
}
AVERAGE = Row(None, 98.24, 98.39, 98.02, 2.45, 2.52, 2.65)

_OTHER_NAMES = {
    "rijndael": "AES",
    "crc32": "CRC",
    "ecc": "OpenECC",
    "qsort": "quicksort",
    "sha": "SHA1",
}


def row_for(workload: str) -> Row | None:
    """The paper's row for the algorithm of a bundled kernel or a MiBench program."""
    name = workload.rpartition("/")[2]
    rows = {key.lower(): row for key, row in TABLE_1.items()}
    return rows.get(_OTHER_NAMES.get(name, name).lower())


def references_per_instruction(row: Row, miss_cycles: int) -> float:
    """What the row implies, if each D-cache miss adds so many cycles and nothing else does."""
    miss_rate = 1 - (row.dcache_read_hit_pct + row.dcache_write_hit_pct) / 200
    return row.overhead_pct / 100 * row.baseline_cpi / (miss_cycles * miss_rate)
