"""Figures with a group of bars for each workload, and a panel for each other setting."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import charts, labelling, scaling
from cryptoguard.reports.drawing.plot import COLUMN, PAGE, Plot
from cryptoguard.reports.drawing.styles import MAX_SERIES
from cryptoguard.results.grid import Array, Grid
from cryptoguard.results.summary import SCHEME

_MAX_PANELS = 4
#: The bars that fit side by side across the page with a name under each, and in a column.
NAMED_BARS, _BARS_IN_A_COLUMN = 54, 22
_MAX_BARS = 200

#: Draws the designs of one panel, given their places in the grid by their names.
Painter = Callable[[Axes, Mapping[str, int | None]], None]


class Panels:
    """Schemes stand side by side. With only one scheme, its designs do."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        several = len({design[0] for design in grid.designs}) > 1
        #: The settings that tell the bars of a group apart.
        self.inner = [SCHEME] if several or len(grid.keys) == 1 else grid.keys[1:]
        self._outer = [key for key in grid.keys if key not in self.inner]
        self._panels = grid.split(self.inner)
        self.series = list(dict.fromkeys(name for each in self._panels.values() for name in each))
        self.bars = len(self.series) * (len(grid.workloads) + 1)

    @property
    def fit(self) -> bool:
        few = len(self._panels) <= _MAX_PANELS and len(self.series) <= MAX_SERIES
        return few and self.bars <= _MAX_BARS

    def gap_note(self, figures: Array) -> str:
        absent = any(len(each) < len(self.series) for each in self._panels.values())
        return charts.GAP_NOTE * (absent or bool(np.isnan(figures).any()))

    def plot(
        self, name: str, caption: str, paint: Painter, unit: str, heights: Sequence[float] = ()
    ) -> Plot:
        """Narrow panels share a row, and wide ones a column. All have one scale.

        It can be logarithmic only if the heights are given.
        """
        count = len(self._panels)
        in_a_row = self.bars * count <= NAMED_BARS

        def draw(figure: Figure) -> None:
            shape = (1, count) if in_a_row else (count, 1)
            every = list(figure.subplots(*shape, sharey=True, squeeze=False).flat)
            for axes, (title, places) in zip(every, self._panels.items(), strict=True):
                paint(axes, {each: places.get(each) for each in self.series})
                if self._outer:
                    labelling.title(axes, f"{labelling.axis_names(self._outer)}: {title}")
            labelling.share_legend(figure, every)
            for axes in every[:1] if in_a_row else every:
                scaling.scale(axes, heights, unit)
            if not in_a_row:
                for axes in every[:-1]:
                    axes.set_xticklabels([], minor=True)
                    axes.set(xticks=[], xlabel="")

        across = self.bars * (count if in_a_row else 1)
        narrow = across <= _BARS_IN_A_COLUMN and (count == 1 or not in_a_row)
        height = 1.6 if in_a_row or count == 1 else 1.35 * count
        return Plot(name, caption, draw, (COLUMN if narrow else PAGE, height))
