"""The designs that meet a budget, and the Pareto fronts."""

from __future__ import annotations

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import charts, labelling, scaling, styles
from cryptoguard.reports.drawing.plot import COLUMN, Plot
from cryptoguard.reports.page import Section
from cryptoguard.reports.tables import Table
from cryptoguard.results.designs import (
    CHIP_ENERGY,
    MARGIN,
    OVERHEAD,
    REGION,
    REGION_TIME,
    VERDICT,
    Budget,
    costs_in,
    within_budget,
)
from cryptoguard.results.intervals import Estimate

_MAX_NAMED = 10
#: What a budget may limit, in a sentence and on an axis.
_LIMITED = {
    OVERHEAD: ("mean overhead", "Mean overhead (%)"),
    REGION: ("worst region's overhead", "Worst region's overhead (%)"),
    REGION_TIME: ("worst region", "Worst region (µs)"),
}


def _error_bars(axes: Axes, rows: pd.DataFrame, cost: str, colour: str) -> None:
    if MARGIN in rows and len(rows):
        points = list(map(Estimate, rows[OVERHEAD], rows[MARGIN]))
        charts.error_bars(axes, rows[cost], points, colour)


def _draw(axes: Axes, rows: pd.DataFrame, name: str, budget: Budget) -> None:
    cost, height = costs_in(rows)[name], budget.column
    on_front = rows["on the front of"].str.contains(name)
    is_unfit = rows[VERDICT].str.startswith("no:")
    beaten, unfit = rows[~on_front & ~is_unfit], rows[is_unfit]
    # First, so that those of the front lie on top.
    _error_bars(axes, beaten, cost, "0.75")
    handles: dict[str, Any] = {}
    # Designs that differ only in what this cost does not see lie on one spot.
    spots: list[Any] = list(rows[on_front].groupby([cost, height]))
    for index, (spot, alike) in enumerate(spots[:_MAX_NAMED]):
        label = str(alike.iloc[0, 0]) + " (insecure)" * (alike["gives"].iloc[0] == "insecure")
        label += f" and {len(alike) - 1} more" * (len(alike) > 1)
        style = {**styles.point_style(index), "markersize": 5}
        (handles[label],) = axes.plot(*spot, **style)
        _error_bars(axes, alike, cost, style["color"])
    if rest := [alike for _, alike in spots[_MAX_NAMED:]]:
        unnamed = pd.concat(rest)
        (handles["the rest of the front"],) = axes.plot(
            unnamed[cost], unnamed[height], "k.", markersize=4, clip_on=False
        )
        _error_bars(axes, unnamed, cost, "black")
    if len(beaten):
        (handles["beaten by another"],) = axes.plot(
            beaten[cost], beaten[height], "x", color="0.6", markersize=3, mew=0.6, clip_on=False
        )
    if len(unfit):
        (handles["cannot keep up"],) = axes.plot(
            unfit[cost], unfit[height], "+", color="#D55E00", markersize=4, mew=0.7, clip_on=False
        )
    handles[f"budget, {budget}"] = axes.axhline(budget.limit, c="black", ls="--", lw=0.8)
    unit = f" ({rows['area unit'].iloc[0]})" if name == "area" else ""
    axes.set_xlabel(cost[0].upper() + cost[1:] + unit)
    # A little below zero, so that the axis hides no cheap design's error bar.
    most = rows[cost].max() or 1
    axes.set_xlim(-0.03 * most, 1.08 * most)
    axes.locator_params(axis="x", nbins=5)
    scaling.scale(axes, [*rows[height], budget.limit], _LIMITED[height][1])
    labelling.legend(axes, handles, labelling.legend_title(str(rows.columns[0]).split(", ")))


def _front(frame: pd.DataFrame, name: str, budget: Budget) -> list[Plot]:
    cost = costs_in(frame)[name]
    known = frame[frame[cost].notna() & frame[budget.column].notna()]
    known = known[known["gives"] != "nothing"]
    panels = [rows for _, rows in known.groupby("area unit")] if name == "area" else [known]
    panels = [rows for rows in panels if len(rows) > 1]
    if not panels:
        return []

    def draw(figure: Figure) -> None:
        for (axes,), rows in zip(figure.subplots(len(panels), squeeze=False), panels, strict=True):
            _draw(axes, rows, name, budget)

    caption = f"{_LIMITED[budget.column][0].capitalize()} against {cost}. "
    caption += "The designs on the Pareto front are named."
    caption += " Error bars are 95% confidence intervals." * (MARGIN in frame)
    inches = COLUMN, 1.8 * len(panels)
    return [Plot(f"front-{name.replace(' ', '-')}", caption, draw, inches)]


def budget_section(frame: pd.DataFrame, budget: Budget) -> Section:
    meeting = within_budget(frame)
    verdicts = meeting[VERDICT].value_counts()
    unsure = verdicts.get("perhaps", 0)
    verdict = (
        f"{len(meeting) - unsure} of {(frame['gives'] != 'nothing').sum()} designs have a "
        f"{_LIMITED[budget.column][0]} of at most {budget}, and "
        f"{verdicts.get('always', 0)} stay within it on every workload."
    ) + f" For {unsure} more, the budget lies within an interval." * bool(unsure)
    if unfit := frame[VERDICT].str.startswith("no:").sum():
        verdict += f" In {unfit} the firmware cannot keep up, so they meet no budget."
    whose = "the whole chip's" if CHIP_ENERGY in frame else "the engines' too"
    rule = (
        "A design is on a front unless another is at least as good in overhead, in that cost and "
        "in what it catches, and better in one of the first two. Area is the engines' alone, "
        f"and is known only for an engine as it was published. Energy is {whose}."
    )
    tables = [Table("budget", f"The designs that meet {budget}.", meeting)] * bool(len(meeting))
    plots = [plot for name in costs_in(frame) for plot in _front(frame, name, budget)]
    every = Table("designs", "Every design, with its costs.", frame)
    return Section("Budget", [verdict, *tables, rule, *plots, every])
