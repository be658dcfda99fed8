"""Axes of numbers, linear or logarithmic."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter


def in_full(value: float, _: int) -> str:
    """With no power of ten above the axis, where the legend is."""
    return f"{round(value, 12) + 0:,.12g}".replace("-", "\N{MINUS SIGN}")


def label_logarithms(axis: Axis) -> None:
    """Matplotlib's own labels are formulas, which our style does not set."""
    axis.set_major_formatter(FuncFormatter(in_full))
    axis.set_minor_formatter(NullFormatter())


def scale(axes: Axes, values: Sequence[float], label: str, *, from_zero: bool = True) -> None:
    """Linear, unless the figure was asked to be logarithmic."""
    heights = np.array([each for each in values if np.isfinite(each)])
    positive = heights[heights > 0]
    if getattr(axes.figure, "log", False) and len(positive):
        least, most = positive.min(), positive.max()
        if len(positive) == len(heights):
            axes.set_yscale("log")
            steps = (1,) if most > 1000 * least else (1, 2, 5) if most > 5 * least else range(1, 10)
            axes.yaxis.set_major_locator(LogLocator(subs=steps))
            axes.set_ylim(least / 1.5, most * 1.5)
            label += ", log scale"
        else:
            # Zero has no logarithm.
            knee = 10.0 ** np.floor(np.log10(max(least, most / 1000)))
            axes.set_yscale("symlog", linthresh=knee)
            axes.set_ylim(2 * heights.min(), 2 * most)
            label += f", log scale above {knee:g}"
        axes.yaxis.set_minor_formatter(NullFormatter())
    elif from_zero and (not len(heights) or heights.min() >= 0):
        axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(FuncFormatter(in_full))
    axes.set_ylabel(label)
