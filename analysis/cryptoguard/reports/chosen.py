"""The figure that a user asks for: any column against any axis."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import charts, labelling, scaling
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.drawing.styles import MAX_SERIES
from cryptoguard.reports.page import Section
from cryptoguard.reports.tables import Table
from cryptoguard.results import summary
from cryptoguard.results.intervals import GAP, LAYOUT, source_of_intervals
from cryptoguard.results.selection import WORKLOAD, key_among
from cryptoguard.support.errors import InputError, about, warn
from cryptoguard.support.names import match


def _key(results: pd.DataFrame, option: str, given: str) -> str:
    with about(option):
        return key_among(results, given)


def _column(results: pd.DataFrame, given: str) -> str:
    with about("y"):
        figures = [name for name, kind in results.dtypes.items() if kind.kind in "if"]
        column = match("column", given, [str(name) for name in figures])
        if results[column].isna().all():
            raise InputError(f"no row has a figure for {column}")
        return column


def _telling(results: pd.DataFrame, first: list[str]) -> list[str]:
    """The keys that were chosen, and then the axes that still tell rows apart."""
    keys = list(first)
    for key in summary.axes_of(results):
        combinations = len(results[keys].drop_duplicates())
        if key not in keys and len(results[[*keys, key]].drop_duplicates()) > combinations:
            keys.append(key)
    return keys


def chosen_section(
    results: pd.DataFrame, x: str | None, series: str | None, y: str | None
) -> Section:
    """Only workloads and layouts are averaged: an axis that is not chosen makes more series."""
    column = _column(results, y or "overhead_pct")
    by = [_key(results, "series", series)] if series else []
    across = _key(results, "x", x) if x else summary.split_axes(results)[0]
    if by == [across] and x:
        raise InputError(f"x and series are both {across}")
    if by == [across]:
        across = next(iter(_telling(results, by)[1:]), WORKLOAD)
    others = _telling(results, [across, *by])[1:]
    if not others and across != WORKLOAD:
        others = [WORKLOAD]

    labels = summary.labels_of(results, others) if others else pd.Series(column, results.index)
    names = summary.names_of(results, across)
    cells = zip(labels, results[across], strict=True)
    found = summary.estimates(results, cells, column)
    points = {label: [found.get((label, v), GAP) for v in names] for label in labels.unique()}

    averaged = WORKLOAD not in (across, *others) and results[WORKLOAD].nunique() > 1
    caption = f"{column} against {across}" + ": the mean over the workloads" * averaged + "."
    source = source_of_intervals(results.drop(columns=[LAYOUT] * (across == LAYOUT)), column)
    caption += f" Intervals are of 95% confidence, {source}." * bool(source)
    drawn, cut = dict(list(points.items())[:MAX_SERIES]), ""
    if left := len(points) - len(drawn):
        warn(f"the chosen plot leaves out {left} series, which its table has")
        cut = f" Only the first {MAX_SERIES} of {len(points)} series are drawn."

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        charts.against(axes, across, names, drawn, others)
        scaling.scale(
            axes, [h.mean for row in drawn.values() for h in row], labelling.axis_name(column)
        )

    headings = [f"{across}={tick}{mark}" for tick in names.values() for mark in summary.MARKS]
    frame = pd.DataFrame([np.ravel(row) for row in points.values()], list(points), headings)
    frame = frame if source else frame.iloc[:, ::2]
    frame = frame.rename_axis(", ".join(others) or "figure").reset_index()
    plot = Plot("chosen", caption + cut, draw, charts.series_inches(len(drawn)))
    return Section("Your figure", [plot, Table("chosen", caption, frame)])
