"""The load, the worst cases and the energy of firmware."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import labelling, styles
from cryptoguard.reports.drawing.plot import COLUMN, Plot
from cryptoguard.reports.page import Section
from cryptoguard.reports.tables import Table
from cryptoguard.results import summary
from cryptoguard.results.chip_figures import PERCENTILES, RUNS
from cryptoguard.support import values

_MAX_PANELS, _MAX_LINES = 6, styles.MAX_SERIES
#: Each kind of time that has a distribution.
_KINDS = {"region": "Time of a region (µs)", "interrupt": "Latency of an interrupt (µs)"}


def _table(
    name: str, caption: str, rows: pd.DataFrame, axes: Sequence[str], figures: Mapping[str, Any]
) -> Table:
    keys = {", ".join(axes): summary.labels_of(rows, axes)} if axes else {}
    frame = pd.DataFrame({"workload": rows["workload"], **keys, **figures})
    return Table(name, caption, frame.dropna(axis="columns", how="all"))


def load_table(results: pd.DataFrame) -> Table:
    """It has the rows of firmware that looks at the time, even if only the protected run failed."""
    rows = results[results["protected_load_pct"].notna()]
    outcome = rows["status"].mask(rows["overloaded"].fillna(0) > 0, "overloaded")
    figures = {
        "overhead (%)": rows["overhead_pct"],
        **{f"{run} load (%)": rows[f"{run}_load_pct"] for run in RUNS},
        "worst region (µs)": summary.microseconds(rows, "protected_region_max_cycles"),
        "DMA underruns": rows["dma_underruns"],
        "outcome": outcome,
    }
    caption = (
        "The share of the time in which the core is at work. Where it is overloaded, that is the "
        "share that it would need, or at least that if the baseline has 100% too."
    )
    return _table("load", caption, rows, summary.axes_of(results), figures)


def _worst_cases(rows: pd.DataFrame, axes: Sequence[str], kind: str) -> Table:
    figures = {f"{kind}s": rows[f"{kind}s"]} | {
        f"{run} {word} (µs)": summary.microseconds(rows, f"{run}_{kind}_{figure}_cycles")
        for figure, word in (("p99", "99th"), ("max", "worst"))
        for run in RUNS
    }
    caption = f"The 99th percentile and the maximum of the {labelling.in_a_sentence(_KINDS[kind])}."
    return _table(f"{kind}s", caption, rows, axes, figures)


def _curves(rows: pd.DataFrame, axes: Sequence[str], kind: str) -> dict[str, tuple[float, ...]]:
    """By their labels. If the designs have one baseline, that comes first."""

    def of(run: str) -> list[tuple[float, ...]]:
        return [
            tuple(1e6 * float(each) / float(values.hertz(clock)) for each in text.split())
            for text, clock in zip(rows[f"{run}_{kind}_percentiles"], rows["clock"], strict=True)
        ]

    labels = summary.labels_of(rows, axes or [summary.SCHEME])
    bases = set(of("baseline"))
    curves = {"no guard": bases.pop()} if len(bases) == 1 else {}
    curves |= dict(zip(labels, of("protected"), strict=True))
    return {label: each for label, each in curves.items() if len(each) == len(PERCENTILES)}


def _distribution(rows: pd.DataFrame, axes: Sequence[str], kind: str) -> Plot:
    workloads = list(rows.groupby("workload", sort=False))
    panels = {str(name): _curves(each, axes, kind) for name, each in workloads[:_MAX_PANELS]}
    labels = list(dict.fromkeys(label for curves in panels.values() for label in curves))

    def draw_one(plot: Axes, curves: Mapping[str, Sequence[float]]) -> None:
        handles = {}
        for index, label in enumerate(labels[:_MAX_LINES]):
            if label in curves:
                style = styles.line_style(index) | {"markevery": [-1]}
                (handles[label],) = plot.plot(curves[label], PERCENTILES, **style)
        plot.set(xlabel=_KINDS[kind], ylabel=f"{kind.title()}s within it (%)", ylim=(0, 105))
        plot.locator_params(axis="x", nbins=6)
        labelling.legend(plot, handles, labelling.legend_title(axes))

    def draw(figure: Figure) -> None:
        plots = list(figure.subplots(len(panels), squeeze=False)[:, 0])
        for plot, (name, curves) in zip(plots, panels.items(), strict=True):
            draw_one(plot, curves)
            if len(panels) > 1:
                labelling.title(plot, name)
        labelling.share_legend(figure, plots)

    caption = f"The share of the {kind}s that stay within each time. A mark is the worst case."
    if len(workloads) > _MAX_PANELS or len(labels) > _MAX_LINES:
        caption += f" At most {_MAX_PANELS} workloads and {_MAX_LINES} lines fit; --where chooses."
    return Plot(f"{kind}s", caption, draw, (COLUMN, 1.6 * len(panels)))


def firmware_sections(results: pd.DataFrame) -> list[Section]:
    axes = summary.axes_of(results)
    loads = load_table(results)
    parts: list[Table | Plot] = [loads] if len(loads.frame) else []
    for kind in _KINDS:
        if len(rows := results[results[f"protected_{kind}_max_cycles"].notna()]):
            parts += [_distribution(rows, axes, kind), _worst_cases(rows, axes, kind)]
    if len(rows := results[results["protected_energy_nj"].notna()]):
        figures = {f"{run} (µJ)": rows[f"{run}_energy_nj"] / 1000 for run in RUNS}
        figures["engines (µJ)"] = rows["engine_energy_nj"] / 1000
        figures["added (%)"] = 100 * (rows["protected_energy_nj"] / rows["baseline_energy_nj"] - 1)
        caption = (
            "The energy of the core, the memories and the engines, within any marked regions. "
            "Unless you have set them, the powers are those of docs/firmware.md; some are assumed."
        )
        parts.append(_table("energy", caption, rows, axes, figures))
    return [Section("Firmware", parts)] * bool(parts)
