"""A figure's mean, and how sure that is.

Several layouts give an interval that holds the error of sampling too, since each has its own
windows. With one layout, sampled rows bring their own, and their errors count as independent.
"""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

LAYOUT = "layout"
CONFIDENCE = 0.95
#: The column that has the high end of a sampled figure's interval.
_HIGH_ENDS = {"overhead_pct": "overhead_high_pct", "normalized_performance": "performance_high"}


class Estimate(NamedTuple):
    mean: float
    #: Half the width of the interval. It is NaN for a single layout that is not sampled.
    margin: float


GAP = Estimate(np.nan, np.nan)


@cache
def _t(samples: int) -> float:
    # Here, since it is slow to import and most sweeps have one layout.
    from scipy.special import stdtrit

    return float(stdtrit(samples - 1, (1 + CONFIDENCE) / 2))


def margins(samples: ArrayLike) -> Any:
    """Of Student's interval for the mean along the last axis."""
    values = np.asarray(samples, dtype=float)
    count = values.shape[-1]
    if count < 2:
        return np.full(values.shape[:-1], np.nan)
    return _t(count) * values.std(axis=-1, ddof=1) / np.sqrt(count)


def layout_means(figures: ArrayLike, layouts: ArrayLike) -> Any:
    """For each layout, the mean of the figures that it has; or NaN, if it has none."""
    places = np.unique(np.asarray(layouts), return_inverse=True)[1]
    counts = np.bincount(places, ~np.isnan(figures))
    return np.bincount(places, np.nan_to_num(figures)) / np.where(counts, counts, np.nan)


def own_margins(results: pd.DataFrame, column: str = "overhead_pct") -> pd.Series[float]:
    """Of each row. One that was timed whole has 0 beside sampled ones, and otherwise NaN."""
    high = _HIGH_ENDS.get(column)
    if high not in results or results[high].isna().all():
        return pd.Series(np.nan, results.index)
    return (results[high] - results[column]).astype(float).fillna(0)


def margin_of_mean(own: ArrayLike, axis: int = -1) -> Any:
    return np.sqrt(np.square(np.asarray(own)).mean(axis) / np.shape(own)[axis])


def estimate(figures: ArrayLike, layouts: ArrayLike, own: ArrayLike) -> Estimate:
    """A layout is one sample, however many workloads ran under it.

    A gap leaves no estimate, and nor does a layout that has fewer rows than another.
    """
    sizes = np.unique(np.asarray(layouts), return_counts=True)[1]
    if np.isnan(figures).any() or len(set(sizes)) != 1:
        return GAP
    samples = layout_means(figures, layouts)
    margin = margins(samples) if len(samples) > 1 else margin_of_mean(own)
    return Estimate(float(samples.mean()), float(margin))


def has_layouts(results: pd.DataFrame) -> bool:
    return LAYOUT in results and results[LAYOUT].nunique() > 1


def source_of_intervals(results: pd.DataFrame, column: str = "overhead_pct") -> str:
    """In words. It is empty if that figure has none."""
    if has_layouts(results):
        return "over the layouts"
    return "from sampling" * bool(own_margins(results, column).notna().any())


def ties(samples: pd.DataFrame, own: pd.Series[float]) -> pd.DataFrame:
    """The pairs of rows whose difference, layout by layout, has an interval that holds zero."""
    ranked = samples.loc[samples.mean(axis=1).sort_values(kind="stable").index]
    values, sampled, found = ranked.to_numpy(dtype=float), own[ranked.index].to_numpy(), []
    for place, name in enumerate(ranked.index):
        differences = values[place + 1 :] - values[place]
        means, halves = differences.mean(axis=1), margins(differences)
        if values.shape[1] == 1:
            halves = np.hypot(sampled[place], sampled[place + 1 :])
        found += [
            (name, ranked.index[place + 1 + other], means[other], halves[other])
            for other in np.flatnonzero(means <= halves).tolist()
        ]
    return pd.DataFrame(found, columns=["design", "other design", "difference (points)", "±"])
