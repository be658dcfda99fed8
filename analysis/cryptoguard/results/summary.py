"""Axes, means and the overhead table of a set of results."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cryptoguard.results.columns import settings_among
from cryptoguard.results.intervals import (
    LAYOUT,
    Estimate,
    estimate,
    has_layouts,
    layout_means,
    margin_of_mean,
    margins,
    own_margins,
    source_of_intervals,
)
from cryptoguard.settings import show
from cryptoguard.support.errors import warn
from cryptoguard.support.values import hertz

ARITHMETIC = "arithmetic mean"
GEOMETRIC = "geometric mean of ratios"
GEOMETRIC_MEAN = "geometric mean"
SCHEME = "guard.scheme"
LEFT_OUT = "rows left out of the means"
FAILED = "failed runs"
#: What follows a column's name, for its figure and for its margin.
MARKS = ("", " ±")


class Means(NamedTuple):
    """Both are overheads in percent, or None if no row is usable."""

    arithmetic: float | None
    geometric: float | None
    left_out: int


def usable(results: pd.DataFrame) -> pd.DataFrame:
    overhead = results["overhead_pct"]
    return results[(results["status"] == "ok") & overhead.between(-100, np.inf, "neither")]


def records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    """Each row, with None for a gap."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def counted(results: pd.DataFrame, column: str = "overhead_pct") -> pd.Series[float]:
    """A figure, with a gap for each row that is not usable."""
    return results[column].astype(float).where(results.index.isin(usable(results).index))


def estimates(
    results: pd.DataFrame, keys: Iterable[Any], column: str = "overhead_pct"
) -> dict[Any, Estimate]:
    """An estimate from the rows of each key, given a key for each row."""
    rows: dict[Any, list[tuple[float, Any, float]]] = {}
    cells = zip(
        counted(results, column), results[LAYOUT], own_margins(results, column), strict=True
    )
    for key, cell in zip(keys, cells, strict=True):
        rows.setdefault(key, []).append(cell)
    return {key: estimate(*zip(*each, strict=True)) for key, each in rows.items()}


def guarded_cycles(results: pd.DataFrame) -> pd.Series[float]:
    """Those that the guard's counters cover, which may be more than any one core's."""
    return results["shared_cycles"].fillna(results["protected_cycles"])


def microseconds(results: pd.DataFrame, column: str) -> pd.Series[float]:
    """A column of cycles as a time. A row with none, such as a board's, needs no clock."""
    cycles = results[column].astype(float)
    clocks = results["clock"][cycles.notna()].map(hertz).astype(float)
    return cycles * 1e6 / clocks.reindex(cycles.index)


def whole(results: pd.DataFrame, labels: pd.Series[str]) -> pd.Series[bool]:
    """For each label, whether it has a mean: no run failed, and no layout lacks a row."""
    alike = counted(results).groupby(labels, sort=False)
    sizes = labels.groupby([labels, results[LAYOUT]]).size().groupby(level=0).nunique()
    return (alike.count() == alike.size()) & (sizes.reindex(alike.size().index) == 1)


def sources_apart(results: pd.DataFrame) -> pd.DataFrame:
    """Where one name stands for several sources, each is a scheme of its own: `mine@3f2a9c1e`."""
    sources = results["scheme_sha256"].fillna("")
    shared = (sources.groupby(results[SCHEME]).transform("nunique") > 1) & (sources != "")
    names = results[SCHEME].mask(shared, results[SCHEME] + "@" + sources.astype(str).str[:8])
    return results.assign(**{SCHEME: names})


def once_each(results: pd.DataFrame) -> pd.DataFrame:
    """A workload at a point counts once, however often its row was pasted in."""
    keys = [
        key for key in ("workload", "config", *settings_among(results.columns)) if key in results
    ]
    good_first = results.sort_values("status", key=lambda each: each != "ok", kind="stable")
    distinct = good_first.drop_duplicates(keys).sort_index()
    if len(distinct) < len(results):
        warn(
            f"{len(results) - len(distinct)} row(s) repeat an earlier one's workload and settings, "
            "and are left out"
        )
    return distinct


def means(results: pd.DataFrame) -> Means:
    return _means(usable(results)["overhead_pct"].to_numpy(), len(results))


def _means(overheads: np.ndarray[Any, Any], rows: int) -> Means:
    if not len(overheads):
        return Means(None, None, rows)
    geometric = 100 * np.expm1(np.log1p(overheads / 100).mean())
    return Means(float(overheads.mean()), float(geometric), rows - len(overheads))


def axes_of(results: pd.DataFrame) -> list[str]:
    """The settings that vary, but for the layout and those that merely follow earlier ones."""
    axes: list[str] = []
    combinations = 1
    for key in (key for key in settings_among(results.columns) if key in results):
        if key == LAYOUT or len(set(results[key].to_numpy())) < 2:
            continue
        distinct = len(results[[*axes, key]].drop_duplicates())
        if distinct > combinations:
            axes.append(key)
            combinations = distinct
    return axes


def split_axes(results: pd.DataFrame) -> tuple[str, list[str]]:
    """The axis to go across a table or a plot, and the others."""
    axes = axes_of(results)
    usual = SCHEME if (results["dcache.size"] == "").any() else "dcache.size"
    across = usual if "dcache.size" in axes or not axes else axes[0]
    return across, [key for key in axes if key != across]


def groups(
    results: pd.DataFrame, keys: Sequence[str]
) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """The rows of each combination of some settings, with its labels."""
    if not keys:
        yield {}, results
        return
    names = {key: names_of(results, key) for key in keys}
    for values, rows in results.groupby(list(keys), sort=False):
        yield {key: names[key][value] for key, value in zip(keys, values, strict=True)}, rows


def label_column(key: str) -> str:
    """Where a report keeps the labels that a user gave to a setting's values."""
    return f"label of {key}"


def names_of(results: pd.DataFrame, key: str) -> dict[Any, str]:
    """What each value of a setting is called, in the order of `values_of`."""
    given = dict(zip(results[key], results.get(label_column(key), ()), strict=False))
    return {value: given.get(value) or show(key, value) for value in values_of(results, key)}


def labels_of(results: pd.DataFrame, keys: Sequence[str]) -> pd.Series[str]:
    """Each row's combination of some settings; or, with none, its workload."""
    if not keys:
        return results["workload"].astype(str)
    shown = [results[k].map(names_of(results, k)) for k in keys]
    return pd.Series(map(", ".join, zip(*shown, strict=True)), results.index, dtype=object)


def values_of(results: pd.DataFrame, key: str) -> list[Any]:
    values = list(dict.fromkeys(results[key]))
    return values if any(isinstance(value, str) for value in values) else sorted(values)


def _cell(samples: Sequence[float]) -> tuple[float, float]:
    return sum(samples) / len(samples), float(margins(samples)) if len(samples) > 1 else math.nan


def _add_own_margins(
    lines: dict[str, dict[str, Any]], rows: Sequence[tuple[str, str, Any, float, float]]
) -> None:
    columns: dict[str, list[tuple[float, float]]] = {}
    for name, column, _, overhead, own in rows:
        if not math.isnan(own):
            lines[name][column] = lines[name][column][0], own
            columns.setdefault(column, []).append((own, own / (100 + overhead)))
    for column, found in columns.items():
        (points, share), means = margin_of_mean(found, 0), (lines[ARITHMETIC], lines[GEOMETRIC])
        arithmetic, geometric = (each[column][0] for each in means)
        means[0][column] = arithmetic, float(points)
        means[1][column] = geometric, float(share) * (100 + geometric)


def _lines(
    rows: Sequence[tuple[str, str, Any, float, float]], layouts: bool
) -> list[tuple[str, dict[str, Any]]]:
    """Each workload and each mean, with a figure and its margin for each column."""
    cells: dict[str, dict[str, list[float]]] = {name: {} for name, *_ in rows}
    suites: dict[str, dict[Any, list[float]]] = {}
    left_out: Counter[str] = Counter()
    for name, column, layout, overhead, _ in rows:
        left_out[column] += math.isnan(overhead)
        # Over layouts a gap stays in, and empties each mean that it is part of.
        if layouts or not math.isnan(overhead):
            cells[name].setdefault(column, []).append(overhead)
            suites.setdefault(column, {}).setdefault(layout, []).append(overhead)
    means = {
        column: [_means(np.array(each), 0) for each in suite.values()]
        for column, suite in suites.items()
        if len(set(map(len, suite.values()))) == 1
    }
    samples: list[tuple[str, dict[str, Any]]] = [*cells.items()]
    for index, name in enumerate((ARITHMETIC, GEOMETRIC)):
        samples.append((name, {c: [each[index] for each in found] for c, found in means.items()}))
    lines: list[tuple[str, dict[str, Any]]] = [
        (name, {c: _cell(each) for c, each in columns.items()}) for name, columns in samples
    ]
    if not layouts:
        _add_own_margins(dict(lines), [row for row in rows if not math.isnan(row[3])])
    if left_out.total():
        counts = {c: (count, math.nan) for c, count in left_out.items()}
        lines.append((FAILED if layouts else LEFT_OUT, counts))
    return lines


def overhead_table(results: pd.DataFrame, *, means_only: bool = False) -> pd.DataFrame:
    """Overhead in percent. A failed run's cell is empty.

    With several layouts or with sampling, the margin of its interval follows each column. With
    layouts it is a mean, and a failed run leaves none, as in `intervals`.
    """
    results = results.reset_index(drop=True)
    across, others = split_axes(results)
    columns = {value: f"{across}={name}" for value, name in names_of(results, across).items()}
    names = {key: names_of(results, key) for key in others}
    # Plain lists, since pandas takes longer to make a small frame than this takes to fill it.
    parts: dict[tuple[Any, ...], list[tuple[str, str, Any, float, float]]] = {}
    layouts = results.get(LAYOUT, [0] * len(results))
    for name, layout, overhead, own, value, *rest in zip(
        results["workload"],
        layouts,
        counted(results),
        own_margins(results),
        *(results[key] for key in (across, *others)),
        strict=True,
    ):
        parts.setdefault(tuple(rest), []).append((name, columns[value], layout, overhead, own))

    several = has_layouts(results)
    lines: list[dict[str, Any]] = []
    for combination, rows in parts.items():
        labels = {key: names[key][value] for key, value in zip(others, combination, strict=True)}
        for name, cells in _lines(rows, several)[len({row[0] for row in rows}) * means_only :]:
            figures = {
                c + mark: cell[i] for c, cell in cells.items() for i, mark in enumerate(MARKS)
            }
            lines.append({**labels, "workload": name, **figures})
    marks = MARKS[: 1 + bool(source_of_intervals(results))]
    headings = [column + mark for column in columns.values() for mark in marks]
    return pd.DataFrame(lines, columns=[*others, "workload", *headings], dtype=object)


def intervals(results: pd.DataFrame) -> pd.DataFrame:
    """The mean overhead over the layouts, with its 95% confidence interval and its range.

    There is a row for each workload at each point, and one for the mean over the workloads. With
    one layout the interval is that of sampling, if any, and with a failed run there is no mean.

    Args:
        results: What `sweep` or `load_results` returned, or some of its rows.
    """
    results = sources_apart(results.reset_index(drop=True))
    axes, found = axes_of(results), []
    overheads, layouts = counted(results).to_numpy(), results[LAYOUT].to_numpy()
    own = own_margins(results).to_numpy()
    designs: dict[tuple[Any, ...], dict[str, list[int]]] = {}
    for row, (name, *settings) in enumerate(results[["workload", *axes]].to_numpy(object)):
        designs.setdefault(tuple(settings), {}).setdefault(name, []).append(row)
    for design, workloads in designs.items():
        every = [row for rows in workloads.values() for row in rows]
        for name, rows in (*workloads.items(), (ARITHMETIC, every)):
            mean, margin = estimate(overheads[rows], layouts[rows], own[rows])
            samples = layout_means(overheads[rows], layouts[rows])
            ends = (mean - margin, mean + margin, np.fmin.reduce(samples), np.fmax.reduce(samples))
            found.append((*design, name, len(samples), mean, *ends))
    figures = ["layouts", "overhead_pct", "low_pct", "high_pct", "least_pct", "most_pct"]
    return pd.DataFrame(found, columns=[*axes, "workload", *figures])
