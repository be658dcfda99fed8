"""Figures that compare the engines."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from cryptoguard.backends.engine_model import message_cycles
from cryptoguard.reports.drawing import labelling, scaling, styles
from cryptoguard.reports.drawing.plot import COLUMN, Plot
from cryptoguard.reports.tables import Table
from cryptoguard.results.designs import pareto_front
from cryptoguard.settings import resolve, show
from cryptoguard.settings.engines import preset_engines
from cryptoguard.studies.zhang2021.platform import compared_engines

_AT_CORE_CLOCK = "overhead at the core's clock (%)"


def cycles_against_blocks() -> list[Table | Plot]:
    blocks = list(range(10, 101, 10))
    names = [each.name for each in compared_engines()]
    cycles = {name: tuple(message_cycles(name, n).latency for n in blocks) for name in names}
    alike: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for name, curve in cycles.items():
        alike[curve].append(name)

    def draw(figure: Figure) -> None:
        fast, slow = figure.subplots(2, height_ratios=(2, 1))
        handles: dict[Axes, dict[str, Any]] = {fast: {}, slow: {}}
        for curve in sorted(alike, key=lambda each: -each[-1]):
            axes = slow if curve[-1] > 1000 else fast
            label = "kermani-8p, all seven" if len(alike[curve]) == 7 else ", ".join(alike[curve])
            style = styles.line_style(len(handles[axes]))
            (handles[axes][label],) = axes.plot(blocks, curve, **style)
        for axes, named in handles.items():
            axes.set_yscale("log")
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if axes is fast else (1,)))
            scaling.label_logarithms(axes.yaxis)
            axes.set(xlabel="Message (16-byte blocks)", ylabel="Engine cycles", xticks=blocks[1::2])
            labelling.legend(axes, named)

    caption = "Cycles for one message, each engine in its own mode and at its own clock."
    frame = pd.DataFrame.from_dict(cycles, orient="index", columns=[f"n={n}" for n in blocks])
    return [
        Plot("figure13", caption, draw, (COLUMN, 3.2)),
        Table("figure13", caption, frame.rename_axis("engine").reset_index()),
    ]


def overhead_against_lanes(results: pd.DataFrame) -> list[str | Table | Plot]:
    means = results.groupby(["guard.group", "guard.lanes"])["overhead_pct"].mean().reset_index()
    rows = [
        {
            "group": show("guard.group", group),
            "lanes": lanes,
            "engine cycles": message_cycles("zhang-4p", group // 16, lanes).latency,
            "overhead (%)": overhead,
        }
        for group, lanes, overhead in means.itertuples(index=False)
    ]
    frame = pd.DataFrame(rows)

    def draw(figure: Figure) -> None:
        parts = list(frame.groupby("group", sort=False))
        for index, (axes, (group, part)) in enumerate(
            zip(figure.subplots(1, len(parts)), parts, strict=True)
        ):
            axes.plot(list(part["overhead (%)"]), **styles.line_style(index))
            labelling.categories(axes, [str(each) for each in part["lanes"]])
            axes.set(xlabel="Lanes, q", ylabel="Mean overhead (%)", title=f"{group} groups")
            axes.set_ylim(0, 1.15 * part["overhead (%)"].max())

    caption = "The arithmetic mean of overheads against the lanes of Zhang's engine."
    return [
        "More lanes shorten ceil(n/q) but lengthen log2(q), so they pay only on long groups.",
        Plot("lanes", caption, draw, (COLUMN, 1.6)),
        Table("lanes", caption, frame),
    ]


def _area_frame(results: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, runs in results.groupby("engine", sort=False):
        engine = preset_engines()[str(name)]
        settings = {"guard.engine": name, "guard.scheme": engine.timing["mode"]}
        published = runs[
            runs["guard.clock"] == resolve({**settings, "guard.clock": "published"})["guard.clock"]
        ]
        at_core_clock = runs[runs["guard.clock"] == runs["clock"]]
        rows.append(
            {
                "engine": name,
                "scheme": engine.timing["mode"],
                "technology": engine.facts.get("technology"),
                "area": engine.facts.get("area_mm2", engine.facts.get("slices")),
                "unit": "mm²"
                if "area_mm2" in engine.facts
                else "slices"
                if "slices" in engine.facts
                else None,
                _AT_CORE_CLOCK: at_core_clock["overhead_pct"].mean(),
                "at its published clock (%)": published["overhead_pct"].mean(),
                "Pareto front": "",
            }
        )
    frame = pd.DataFrame(rows, dtype=object)
    # An insecure scheme is no answer to the question, however small its engine.
    for _, part in frame[frame["scheme"] != "amp-mp"].groupby("technology"):
        on_front = pareto_front(list(zip(part["area"], part[_AT_CORE_CLOCK], strict=True)))
        frame.loc[part.index[on_front], "Pareto front"] = "yes"
    return frame


def _draw_technology(axes: Axes, technology: str, part: pd.DataFrame) -> None:
    front = part[part["Pareto front"] == "yes"].sort_values("area")
    handles: dict[str, Any] = {}
    for index, row in enumerate(part.to_dict("records")):
        label = f"{row['engine']} (insecure)" if row["scheme"] == "amp-mp" else row["engine"]
        style = styles.point_style(index)
        (handles[label],) = axes.plot(row["area"], row[_AT_CORE_CLOCK], **style)
    (handles["Pareto front"],) = axes.step(
        front["area"],
        front[_AT_CORE_CLOCK],
        "o--",
        where="post",
        color="black",
        linewidth=0.8,
        markersize=8,
        markerfacecolor="none",
    )
    axes.set(xlabel=f"Area in {technology} ({part['unit'].iloc[0]})", ylabel="Mean overhead (%)")
    axes.set(xlim=(0, 1.1 * part["area"].max()), ylim=(0, 1.2 * part[_AT_CORE_CLOCK].max()))
    labelling.legend(axes, handles)


def overhead_against_area(results: pd.DataFrame) -> list[str | Table | Plot]:
    frame = _area_frame(results)

    def draw(figure: Figure) -> None:
        parts = list(frame.groupby("technology"))
        for axes, (technology, part) in zip(figure.subplots(len(parts)), parts, strict=True):
            _draw_technology(axes, str(technology), part)

    caption = "Mean overhead against published area, with each engine at the core's clock."
    return [
        "Each technology has a panel and a front of its own: areas in different process nodes, "
        "or in FPGA slices, cannot be compared. Some latencies are assumed; the table of engines "
        "says which.",
        Plot("area", caption, draw, (COLUMN, 4.5)),
        Table("area", caption, frame, digits=5),
    ]
