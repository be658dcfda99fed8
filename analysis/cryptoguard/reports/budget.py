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
from cryptoguard.results.designs import COSTS, MARGIN, OVERHEAD, within_budget
from cryptoguard.results.intervals import Estimate

_MAX_NAMED = 10


def _error_bars(axes: Axes, rows: pd.DataFrame, cost: str, colour: str) -> None:
    if MARGIN in rows and len(rows):
        points = list(map(Estimate, rows[OVERHEAD], rows[MARGIN]))
        charts.error_bars(axes, rows[cost], points, colour)


def _draw(axes: Axes, rows: pd.DataFrame, name: str, budget_pct: float) -> None:
    cost = COSTS[name]
    on_front = rows["on the front of"].str.contains(name)
    beaten = rows[~on_front]
    # First, so that those of the front lie on top.
    _error_bars(axes, beaten, cost, "0.75")
    handles: dict[str, Any] = {}
    # Designs that differ only in what this cost does not see lie on one spot.
    spots: list[Any] = list(rows[on_front].groupby([cost, OVERHEAD]))
    for index, (spot, alike) in enumerate(spots[:_MAX_NAMED]):
        label = str(alike.iloc[0, 0]) + " (insecure)" * (alike["gives"].iloc[0] == "insecure")
        label += f" and {len(alike) - 1} more" * (len(alike) > 1)
        style = {**styles.point_style(index), "markersize": 5}
        (handles[label],) = axes.plot(*spot, **style)
        _error_bars(axes, alike, cost, style["color"])
    if rest := [alike for _, alike in spots[_MAX_NAMED:]]:
        unnamed = pd.concat(rest)
        (handles["the rest of the front"],) = axes.plot(
            unnamed[cost], unnamed[OVERHEAD], "k.", markersize=4, clip_on=False
        )
        _error_bars(axes, unnamed, cost, "black")
    if len(beaten):
        (handles["beaten by another"],) = axes.plot(
            beaten[cost], beaten[OVERHEAD], "x", color="0.6", markersize=3, mew=0.6, clip_on=False
        )
    handles[f"budget, {budget_pct:g}%"] = axes.axhline(budget_pct, c="black", ls="--", lw=0.8)
    unit = f" ({rows['area unit'].iloc[0]})" if name == "area" else ""
    axes.set_xlabel(cost[0].upper() + cost[1:] + unit)
    # A little below zero, so that the axis hides no cheap design's error bar.
    most = rows[cost].max() or 1
    axes.set_xlim(-0.03 * most, 1.08 * most)
    axes.locator_params(axis="x", nbins=5)
    scaling.scale(axes, [*rows[OVERHEAD], budget_pct], "Mean overhead (%)")
    labelling.legend(axes, handles, labelling.legend_title(str(rows.columns[0]).split(", ")))


def _front(frame: pd.DataFrame, name: str, budget_pct: float) -> list[Plot]:
    known = frame[frame[COSTS[name]].notna() & frame[OVERHEAD].notna()]
    known = known[known["gives"] != "nothing"]
    panels = [rows for _, rows in known.groupby("area unit")] if name == "area" else [known]
    panels = [rows for rows in panels if len(rows) > 1]
    if not panels:
        return []

    def draw(figure: Figure) -> None:
        for (axes,), rows in zip(figure.subplots(len(panels), squeeze=False), panels, strict=True):
            _draw(axes, rows, name, budget_pct)

    caption = f"Mean overhead against {COSTS[name]}. The designs on the Pareto front are named."
    caption += " Error bars are 95% confidence intervals over the layouts." * (MARGIN in frame)
    inches = COLUMN, 1.8 * len(panels)
    return [Plot(f"front-{name.replace(' ', '-')}", caption, draw, inches)]


def budget_section(frame: pd.DataFrame, budget_pct: float) -> Section:
    meeting = within_budget(frame)
    verdicts = meeting["meets the budget"].value_counts()
    unsure = verdicts.get("perhaps", 0)
    verdict = (
        f"{len(meeting) - unsure} of {(frame['gives'] != 'nothing').sum()} designs have a mean "
        f"overhead of at most {budget_pct:g}%, and {verdicts.get('always', 0)} stay within it on "
        "every workload."
    ) + f" For {unsure} more, the budget lies within an interval." * bool(unsure)
    rule = (
        "A design is on a front unless another is at least as good in overhead, in that cost and "
        "in what it catches, and better in one of the first two. Area and energy are the engines' "
        "alone, and are known only for engines as they were published."
    )
    tables = [Table("budget", f"The designs that meet {budget_pct:g}%.", meeting)] * bool(
        len(meeting)
    )
    plots = [plot for name in COSTS for plot in _front(frame, name, budget_pct)]
    every = Table("designs", "Every design, with its costs.", frame)
    return Section("Budget", [verdict, *tables, rule, *plots, every])
