"""Axes, means and the overhead table of a set of results."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cryptoguard.results.rows import settings_among
from cryptoguard.settings import show
from cryptoguard.support.errors import warn

ARITHMETIC = "arithmetic mean"
GEOMETRIC = "geometric mean of ratios"
LEFT_OUT = "rows left out of the means"


class Means(NamedTuple):
    """Both are overheads in percent, or None if no row is usable."""

    arithmetic: float | None
    geometric: float | None
    left_out: int


def usable(results: pd.DataFrame) -> pd.DataFrame:
    overhead = results["overhead_pct"]
    return results[(results["status"] == "ok") & overhead.between(-100, np.inf, "neither")]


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
    """The settings that vary, but for those that merely follow earlier ones."""
    axes: list[str] = []
    combinations = 1
    for key in (key for key in settings_among(results.columns) if key in results):
        if len(set(results[key].to_numpy())) < 2:
            continue
        distinct = len(results[[*axes, key]].drop_duplicates())
        if distinct > combinations:
            axes.append(key)
            combinations = distinct
    return axes


def split_axes(results: pd.DataFrame) -> tuple[str, list[str]]:
    """The axis to go across a table or a plot, and the others."""
    axes = axes_of(results)
    usual = "guard.scheme" if (results["dcache.size"] == "").any() else "dcache.size"
    across = usual if "dcache.size" in axes or not axes else axes[0]
    return across, [key for key in axes if key != across]


def groups(
    results: pd.DataFrame, keys: Sequence[str]
) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """The rows of each combination of some settings, with its labels."""
    if not keys:
        yield {}, results
        return
    for values, rows in results.groupby(list(keys), sort=False):
        yield {key: show(key, value) for key, value in zip(keys, values, strict=True)}, rows


def labels_of(results: pd.DataFrame, keys: Sequence[str]) -> pd.Series[str]:
    """Each row's combination of some settings; or, with none, its workload."""
    if not keys:
        return results["workload"].astype(str)
    shown = [results[k].map({v: show(k, v) for v in set(results[k])}) for k in keys]
    return pd.Series(map(", ".join, zip(*shown, strict=True)), results.index, dtype=object)


def values_of(results: pd.DataFrame, key: str) -> list[Any]:
    values = list(dict.fromkeys(results[key]))
    return values if any(isinstance(value, str) for value in values) else sorted(values)


def overhead_table(results: pd.DataFrame, *, means_only: bool = False) -> pd.DataFrame:
    """Overhead in percent. A failed run's cell is empty."""
    results = results.reset_index(drop=True)
    across, others = split_axes(results)
    columns = {value: f"{across}={show(across, value)}" for value in values_of(results, across)}
    lines: list[dict[str, Any]] = []
    # Plain lists, since pandas takes longer to make a small frame than this takes to fill it.
    counted = results["overhead_pct"].where(results.index.isin(usable(results).index))
    parts: dict[tuple[Any, ...], list[tuple[str, str, float]]] = {}
    for name, overhead, value, *rest in zip(
        results["workload"], counted, *(results[key] for key in (across, *others)), strict=True
    ):
        parts.setdefault(tuple(rest), []).append((name, columns[value], overhead))
    for combination, rows in parts.items():
        labels = {key: show(key, value) for key, value in zip(others, combination, strict=True)}
        cells: dict[str, dict[str, Any]] = {name: {} for name, _, _ in rows}
        overheads: dict[str, list[float]] = {}
        for name, column, overhead in rows:
            overheads.setdefault(column, []).append(overhead)
            if not math.isnan(overhead):
                cells[name][column] = overhead
        summary = {
            column: _means(np.array([x for x in each if not math.isnan(x)]), len(each))
            for column, each in overheads.items()
        }
        named = [] if means_only else list(cells.items())
        for index, name in enumerate((ARITHMETIC, GEOMETRIC, LEFT_OUT)):
            if name != LEFT_OUT or any(each.left_out for each in summary.values()):
                named.append((name, {column: each[index] for column, each in summary.items()}))
        lines += [{**labels, "workload": name, **figures} for name, figures in named]
    return pd.DataFrame(lines, columns=[*others, "workload", *columns.values()], dtype=object)
