"""Overhead against the axis of a sweep."""

from __future__ import annotations

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import charts, labelling, scaling
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.drawing.styles import MAX_SERIES
from cryptoguard.reports.tables import Table
from cryptoguard.results import summary
from cryptoguard.results.intervals import GAP, Estimate, source_of_intervals

_MAX_NAMED = 50


def overhead_table(results: pd.DataFrame) -> Table:
    caption = "Overhead (%): protected cycles / baseline cycles - 1."
    caption += " ± is the margin of its 95% confidence interval." * bool(
        source_of_intervals(results)
    )
    return Table("overhead", caption, summary.overhead_table(results))


def _means(rows: pd.DataFrame, key: str, values: list[Any]) -> list[Estimate]:
    """A mean that lacks a row is not drawn, since it would bend the curve."""
    found = summary.estimates(rows, rows[key])
    return [found.get(value, GAP) for value in values]


def _series_of(results: pd.DataFrame) -> tuple[pd.Series[str], bool]:
    """Each row's series: its combination of the other axes; or, with none, its workload.

    And whether only their mean is drawn, since a bar for each of many would be too thin to read.
    """
    across, others = summary.split_axes(results)
    values, labels = summary.values_of(results, across), summary.labels_of(results, others)
    in_bars = len(values) > 1 and not charts.is_ordered(values)
    return labels, in_bars and not others and labels.nunique() > 4


def series_left_out(results: pd.DataFrame) -> list[str]:
    of_rows, only_the_mean = _series_of(results)
    labels = list(of_rows.unique())
    left = labels[MAX_SERIES:]
    if not left or only_the_mean:
        return []
    named = "; ".join(left[:_MAX_NAMED]) + ("; and the rest" * (len(left) > _MAX_NAMED))
    return [
        f"the plot leaves out {len(left)} of {len(labels)} series, which the table has: {named}"
    ]


def overhead_plot(results: pd.DataFrame) -> Plot:
    results = results.reset_index(drop=True)
    across, others = summary.split_axes(results)
    names = summary.names_of(results, across)
    values = list(names)
    axis_name = labelling.axis_name(across)
    caption = f"Overhead against {labelling.in_a_sentence(axis_name)}"

    labels, only_the_mean = _series_of(results)
    parts = list(labels.unique())
    mean = _means(results, across, values) if len(parts) > 1 and not others else None
    if others or only_the_mean:
        caption += ": the arithmetic mean over the workloads."
    else:
        caption += ", for each workload" + (" and for the mean." if mean else ".")
    if len(parts) > MAX_SERIES and not only_the_mean:
        caption += (
            f" Only the first {MAX_SERIES} of {len(parts)} series are drawn; the table has all."
        )
    if len(summary.usable(results)) < len(results):
        caption += " A failed run leaves a gap, also in the mean."
    if source := source_of_intervals(results):
        caption += f" Error bars are 95% confidence intervals {source}."
    series = {each: _means(results[labels == each], across, values) for each in parts[:MAX_SERIES]}

    averaged = (others or only_the_mean) and results["workload"].nunique() > 1
    unit = "Mean overhead (%)" if averaged else "Overhead (%)"

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        if len(values) == 1:
            bars = {**series, **({"mean": mean} if mean else {})}
            charts.bars(axes, {"": [heights[0] for heights in bars.values()]})
            labelling.categories(axes, list(bars))
            axes.set_xlabel(f"Workload, at {across}={names[values[0]]}")
        else:
            if not charts.is_ordered(values):
                means = {summary.ARITHMETIC: mean} if mean else {}
                handles = charts.bars(axes, means if only_the_mean else series | means)
            else:
                handles = charts.lines(axes, series)
                if mean:
                    (handles[summary.ARITHMETIC],) = axes.plot([m.mean for m in mean], "k-", lw=2.2)
                    charts.error_bars(axes, range(len(mean)), mean, "black")
            labelling.categories(axes, list(names.values()))
            labelling.legend(axes, handles, labelling.legend_title(others))
            axes.set_xlabel(axis_name)
        scaling.scale(axes, [h.mean for each in series.values() for h in each], unit)

    return Plot("overhead", caption, draw, charts.series_inches(len(series)))
