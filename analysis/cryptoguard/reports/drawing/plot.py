"""A figure of the size and the type that a paper needs, and its files."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import fitting

#: Inches: a column of ACM's papers, which IEEE's also holds, and both columns.
COLUMN, PAGE = 3.33, 7.0
DPI = 300
FONT = "DejaVu Sans"
_STYLE: dict[Any, Any] = {
    "font.family": FONT,
    "font.size": 7,
    "axes.labelsize": 8,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.ymargin": 0.1,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#e4e4e4",
    "hatch.linewidth": 0.4,
    "legend.frameon": False,
    "legend.borderaxespad": 0.3,
    "legend.borderpad": 0.1,
    "legend.columnspacing": 1,
    "legend.handleheight": 1.1,
    "legend.handlelength": 2.6,
    "legend.handletextpad": 0.2,
    "legend.labelspacing": 0.25,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    # A dollar in a workload's name is a dollar.
    "text.parse_math": False,
}


class PaperFigure(Figure):
    """Keeps our style wherever it is drawn or saved, and shows in a notebook without pyplot."""

    #: Whether logarithmic axes were asked for.
    log = False

    def draw(self, renderer: Any) -> None:
        with matplotlib.rc_context(_STYLE):
            super().draw(renderer)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        # A user's matplotlibrc may crop what is saved, which would change its width.
        with matplotlib.rc_context({**_STYLE, "savefig.bbox": None}):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        self.savefig(file := io.BytesIO(), format="png", dpi=DPI)
        return file.getvalue(), {"width": round(self.get_figwidth() * DPI / 2)}


@dataclass(frozen=True)
class Plot:
    #: The stem of its files.
    name: str
    caption: str
    draw: Callable[[Figure], None]
    #: Less legends and the labels under a plot. One that is too crowded takes the page's width.
    inches: tuple[float, float] = (COLUMN, 1.8)
    log: bool = False

    def figure(self) -> PaperFigure:
        with matplotlib.rc_context(_STYLE):
            for width in (self.inches[0], PAGE):
                figure = PaperFigure((width, self.inches[1]), dpi=DPI, layout="constrained")
                figure.log = self.log
                FigureCanvasAgg(figure)
                self.draw(figure)
                for axes in figure.axes:
                    # Or the number of ticks would follow the font of whoever shows the figure.
                    axes.tick_params(which="both", labelsize=_STYLE["font.size"])
                if fitting.fit(figure) or width >= PAGE:
                    break
        return figure

    def render(self) -> dict[str, bytes]:
        """The bytes of each format."""
        figure = self.figure()
        files = {kind: io.BytesIO() for kind in ("png", "pdf")}
        figure.savefig(files["png"], format="png", dpi=DPI)
        # The layout is settled, and would take as long again as the drawing.
        figure.set_layout_engine("none")
        figure.savefig(files["pdf"], format="pdf", metadata={"CreationDate": None})
        return {kind: file.getvalue() for kind, file in files.items()}
