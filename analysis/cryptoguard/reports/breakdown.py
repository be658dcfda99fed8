"""A mean over the workloads that is split into parts, as a table and as stacked bars."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import charts, labelling
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.tables import Table

_MAX_BARS = 30


def means(
    figures: pd.DataFrame, rows: pd.DataFrame, labels: pd.Series[str], heading: str
) -> pd.DataFrame:
    """A row for each label, with the mean of each figure over its workloads."""
    alike = figures.astype(float).groupby(labels.to_numpy(), sort=False)
    frame = alike.mean()
    frame.insert(0, "workloads", rows["workload"].groupby(labels.to_numpy()).nunique())
    return frame.rename_axis(heading).reset_index()


def stacked(table: Table, parts: Sequence[str], unit: str) -> list[Table | Plot]:
    frame = table.frame
    if not 0 < len(frame) <= _MAX_BARS:
        return [table]
    labels = list(frame.iloc[:, 0])

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        charts.stacked_bars(axes, labels, {part: frame[part] for part in parts})
        axes.set(xlabel=unit, ylabel=labelling.axis_names(frame.columns[0].split(", ")))

    uneven = "workloads" in frame and frame["workloads"].nunique() > 1
    caption = table.caption + " Some bars lack workloads that others have." * uneven
    return [Plot(table.name, caption, draw, charts.sideways_inches(labels)), table]
