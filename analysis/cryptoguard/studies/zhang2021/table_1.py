"""Our Table 1 beside the paper's, and why they differ."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from cryptoguard.backends.engine_model import message_cycles
from cryptoguard.programs.catalog import MIBENCH_PREFIX
from cryptoguard.reports.tables import Table
from cryptoguard.results import summary
from cryptoguard.studies.zhang2021 import published

_COLUMNS = dict(
    zip(
        published.Row._fields[:-1],
        (
            "instructions",
            "I-cache hit (%)",
            "D-cache read hit (%)",
            "D-cache write hit (%)",
            "CPI without",
            "CPI with",
        ),
        strict=True,
    )
)


def _ours(variants: Mapping[str, pd.DataFrame]) -> Table:
    full = variants["full"].set_index("workload")
    frame = full[list(_COLUMNS)].rename(columns=_COLUMNS).astype(object)
    frame.loc[summary.ARITHMETIC] = frame.iloc[:, 1:].mean()
    frame.loc[summary.GEOMETRIC] = None
    paper = {name: row.overhead_pct for name in full.index if (row := published.row_for(name))}
    frame["the paper (%)"] = pd.Series(
        {**paper, summary.ARITHMETIC: published.AVERAGE.overhead_pct}
    )
    for label, rows in variants.items():
        means = summary.means(rows)
        overheads = dict(zip(rows["workload"], rows["overhead_pct"], strict=True))
        overheads |= {summary.ARITHMETIC: means.arithmetic, summary.GEOMETRIC: means.geometric}
        frame[f"{label} (%)"] = pd.Series(overheads)
    caption = (
        "The paper's columns, measured here under full accounting; then the overhead that the "
        "paper gives for the same algorithm, and ours in four variants."
    )
    return Table("table1", caption, frame.reset_index())


def _theirs(miss_cycles: int) -> pd.DataFrame:
    frame = pd.DataFrame(list(published.TABLE_1.values())).rename(columns=_COLUMNS)
    frame.insert(0, "benchmark", list(published.TABLE_1))
    frame["references per instruction that this implies"] = [
        published.references_per_instruction(row, miss_cycles) for row in published.TABLE_1.values()
    ]
    return frame.rename(columns={"overhead_pct": "overhead (%)"})


def _which_workloads(full: pd.DataFrame) -> str:
    span = (
        f"{full['instructions'].min() / 1e6:.1f} to {full['instructions'].max() / 1e6:.1f} million"
    )
    if full["workload"].str.startswith(MIBENCH_PREFIX).all():
        return f"The workloads are MiBench programs on their small inputs, of {span} instructions."
    return (
        "The workloads are the bundled kernels: our own programs for the paper's ten algorithms, "
        f"of {span} instructions. They are not MiBench."
    )


def parts(variants: Mapping[str, pd.DataFrame]) -> list[str | Table]:
    cycles = message_cycles("zhang-4p", 4).latency
    theirs = _theirs(cycles)
    overhead, implied = theirs["overhead (%)"], theirs.iloc[:, -1]
    misses = 200 - theirs["D-cache read hit (%)"] - theirs["D-cache write hit (%)"]
    mean = {label: summary.means(rows).arithmetic for label, rows in variants.items()}
    return [
        f"The mean overhead is {mean['engine-only']:.2f}% when only the engine's {cycles} cycles "
        f"are counted, as the paper counts, and {mean['full']:.2f}% when tags are real memory "
        f"traffic. The paper reports {published.AVERAGE.overhead_pct}%. Nothing here is tuned "
        "toward that figure.",
        _which_workloads(variants["full"]),
        _ours(variants),
        "The paper's cache has 16-byte lines, but loads four of them on each miss, which our "
        "64-byte line stands for. The last two columns take the 16 bytes literally: each miss "
        "then checks a whole 64-byte group, and each write-back must read one first.",
        "The figures differ for three reasons. The paper's runs have only "
        f"{theirs['instructions'].min():,} to {theirs['instructions'].max():,} instructions. Its "
        "core is an OR1200 with memory timing that it does not give, where ours is RV64GC with "
        "timing that we assume. And its overheads do not follow from its own hit rates: at "
        f"{cycles} cycles a miss, its rows need from {implied.min():.2f} to {implied.max():.1f} "
        "memory references per instruction, and an instruction makes at most one. Their rank "
        f"correlation is {overhead.rank().corr(misses.rank()):.2f} with the miss rate, and "
        f"{overhead.rank().corr(theirs['instructions'].rank()):.2f} with the length of the run.",
        Table(
            "table1-published",
            "Table 1 as Zhang et al. published it, with a last column of ours.",
            theirs,
        ),
    ]
