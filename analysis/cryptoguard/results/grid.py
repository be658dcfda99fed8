"""Lay a figure out by design, workload and layout, with a gap wherever a row is lacking."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cryptoguard.results import summary
from cryptoguard.results.columns import settings_among
from cryptoguard.results.intervals import LAYOUT, margin_of_mean, margins
from cryptoguard.results.summary import SCHEME

Array = NDArray[np.float64]


def _design_keys(results: pd.DataFrame) -> list[str]:
    """The scheme, and the other axes. What a workload decides, as a mix does cores, is none."""
    keys = [key for key in settings_among(results.columns) if key not in (SCHEME, LAYOUT)]
    varied = [key for key in (*keys, "config") if results[key].nunique() > 1]
    counts = results.groupby("workload")[varied].nunique()
    followers = [key for key in varied if counts[key].max() == 1]
    axes = summary.axes_of(results.drop(columns=followers))
    boards = ["config"] * ("config" in varied and "config" not in followers)
    return [SCHEME, *(key for key in axes if key != SCHEME), *boards]


class Grid:
    def __init__(self, results: pd.DataFrame) -> None:
        self.results = results
        #: The settings that name a design. The scheme is the first.
        self.keys = _design_keys(results)
        shown = [summary.labels_of(results, [key]) for key in self.keys]
        of_rows = list(zip(*shown, strict=True))
        #: Each design's labels, one for each key.
        self.designs: list[tuple[str, ...]] = list(dict.fromkeys(of_rows))
        places = {design: place for place, design in enumerate(self.designs)}
        self._design = np.array([places[each] for each in of_rows])
        self._workload, workloads = pd.factorize(results["workload"])
        self._layout, layouts = pd.factorize(results[LAYOUT])
        self.workloads: list[str] = list(map(str, workloads))
        self.layouts = len(layouts)
        self._usable = results.index.isin(summary.usable(results).index)

    @property
    def names(self) -> list[str]:
        return [", ".join(design) for design in self.designs]

    def samples(self, figures: ArrayLike) -> Array:
        """By design, workload and layout, from a figure for each row."""
        found = np.full((len(self.designs), len(self.workloads), self.layouts), np.nan)
        values = pd.Series(figures).astype(float).to_numpy()
        counts = self._usable & np.isfinite(values)
        found[self._design, self._workload, self._layout] = np.where(counts, values, np.nan)
        return found

    def means(self, figures: ArrayLike) -> Array:
        """By design and workload. A gap in any layout leaves no mean."""
        return np.asarray(self.samples(figures).mean(axis=2))

    def firsts(self, column: pd.Series[Any]) -> list[Any]:
        """The value in each design's first row."""
        return list(column.iloc[np.unique(self._design, return_index=True)[1]])

    def split(self, inner: Sequence[str]) -> dict[str, dict[str, int]]:
        """Each design's place: by its labels for the other keys, and then by those for these."""
        found: dict[str, dict[str, int]] = {}
        for place, design in enumerate(self.designs):
            labels = dict(zip(self.keys, design, strict=True))
            outer = ", ".join(label for key, label in labels.items() if key not in inner)
            found.setdefault(outer, {})[", ".join(labels[key] for key in inner)] = place
        return found


def with_geometric_mean(samples: Array, own: Array) -> tuple[Array, Array]:
    """The means over the layouts and their margins, by design and workload.

    After the workloads comes the geometric mean of their figures. Its margin takes each layout's
    own geometric mean as one sample. With one layout, the margins follow from the rows' own.
    """
    means = samples.mean(axis=2)
    overall, by_layout = (np.exp(np.log(each).mean(axis=1)) for each in (means, samples))
    halves = [margins(samples), margins(by_layout)]
    if samples.shape[2] == 1:
        halves = [own[..., 0], overall * margin_of_mean(own[..., 0] / means)]
    return np.column_stack([means, overall]), np.column_stack(halves)
