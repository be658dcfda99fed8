"""From our figure to the paper's mean, taking on one of its assumptions at a time."""

from __future__ import annotations

from collections.abc import Mapping
from statistics import mean
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import labelling, styles
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.tables import Table
from cryptoguard.studies.zhang2021.published import AVERAGE, TABLE_1

RUN_LENGTH = round(mean(row.instructions or 0 for row in TABLE_1.values()))
SHORT_RUN: dict[str, Any] = {"guard.accounting": "engine-only", "measure": RUN_LENGTH}
#: The default platform, with one memory off chip wherever the bundled firmware is linked.
BARE_METAL: dict[str, Any] = {
    "memories.ssram.start": 0x3FC80000,
    "memories.ssram.size": 0x42400000 - 0x3FC80000,
    "guard.accounting": "engine-only",
}
_MEAN = "mean overhead (%)"
_BASES = ("measured", "computed", "published")


def _added_at_their_hit_rates(rows: pd.DataFrame) -> pd.Series[float]:
    """Cycles for each instruction, with our own loads and stores and our own cost of a fill."""
    fills = rows["dcache_reads"] * (1 - AVERAGE.dcache_read_hit_pct / 100)
    fills += rows["dcache_writes"] * (1 - AVERAGE.dcache_write_hit_pct / 100)
    cost = (rows["protected_cycles"] - rows["baseline_cycles"]) / rows["dcache_fills"]
    return (fills * cost / rows["instructions"]).astype(float)


def steps(
    variants: Mapping[str, pd.DataFrame], short: pd.DataFrame, bare: pd.DataFrame | None = None
) -> pd.DataFrame:
    """If the programs were also run as `bare` firmware, `short` is the start of those runs."""
    hosted = variants["engine-only"]
    rows = hosted if bare is None else bare
    as_firmware = ("32 bits", "bare-metal RV32IMC, with no floating-point unit", "measured")
    added = 100 * _added_at_their_hit_rates(rows)
    hits = f"{AVERAGE.dcache_read_hit_pct}% of reads and {AVERAGE.dcache_write_hit_pct}% of writes"
    listed = [
        (
            "with tags",
            "tags are memory traffic",
            "measured",
            variants["full"]["overhead_pct"].mean(),
        ),
        ("accounting", "only the engine's cycles count", "measured", hosted["overhead_pct"].mean()),
        *([] if bare is None else [(*as_firmware, bare["overhead_pct"].mean())]),
        (
            "hit rate",
            f"{hits} hit, where ours are {rows['dcache_read_hit_pct'].mean():.2f}% and "
            f"{rows['dcache_write_hit_pct'].mean():.2f}%",
            "computed",
            (added / rows["baseline_cpi"]).mean(),
        ),
        (
            "CPI",
            f"{AVERAGE.baseline_cpi}, where ours is {rows['baseline_cpi'].mean():.2f}",
            "computed",
            added.mean() / AVERAGE.baseline_cpi,
        ),
        (
            "run length",
            f"the loads, stores and fills of the first {RUN_LENGTH:,} instructions",
            "computed",
            100 * _added_at_their_hit_rates(short).mean() / AVERAGE.baseline_cpi,
        ),
        ("the paper", "the change is what these do not explain", "published", AVERAGE.overhead_pct),
    ]
    frame = pd.DataFrame(listed, columns=["step", "assumption", "basis", _MEAN])
    return frame.assign(change=frame[_MEAN].diff())


def parts(
    variants: Mapping[str, pd.DataFrame], short: pd.DataFrame, bare: pd.DataFrame | None = None
) -> list[str | Table | Plot]:
    frame = steps(variants, short, bare)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        handles = {}
        for index, basis in enumerate(_BASES):
            part = frame[frame["basis"] == basis]
            handles[basis] = axes.bar(part.index, part[_MEAN], **styles.bar_style(index))
            axes.bar_label(handles[basis], fmt="{:.2f}", padding=1)
        labelling.categories(axes, list(frame["step"]))
        labelling.legend(axes, handles)
        axes.set(xlabel="Each step keeps those to its left", ylabel="Mean overhead (%)")

    caption = "From our figure to the paper's mean, one assumption at a time."
    return [
        "No cache has the paper's hit rate on every program, so the last three steps are computed: "
        "each program keeps its measured loads, stores and added cycles for a fill, and takes the "
        "paper's mean hit rates, then its mean CPI. Nothing is fitted to the paper's overhead.",
        Plot("bridge", caption, draw),
        Table("bridge", caption, frame),
    ]
