"""A report's figures, for a notebook."""

from __future__ import annotations

import base64
import html
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from matplotlib.figure import Figure

from cryptoguard.reports.drawing.plot import PaperFigure, Plot


class Figures(Mapping[str, Figure]):
    """Matplotlib figures by the stems of their files. Each is drawn when it is first asked for.

    This travels in a frame's `attrs`, which pandas copies and compares in every operation. So a
    copy is this same object, and it equals only itself.
    """

    def __init__(self, plots: Iterable[Plot]) -> None:
        self._plots = {plot.name: plot for plot in plots}
        self._drawn: dict[str, PaperFigure] = {}

    def __getitem__(self, name: str) -> PaperFigure:
        if name not in self._plots:
            raise KeyError(f"no figure is named {name!r}; there are {', '.join(self)}")
        if name not in self._drawn:
            self._drawn[name] = self._plots[name].figure()
        return self._drawn[name]

    def __contains__(self, name: object) -> bool:
        return name in self._plots

    def __iter__(self) -> Iterator[str]:
        return iter(self._plots)

    def __len__(self) -> int:
        return len(self._plots)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __deepcopy__(self, _: object) -> Figures:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A frame that is pickled leaves its figures behind."""
        return dict, ()

    def __repr__(self) -> str:
        return f"<figures: {', '.join(self)}>"

    def _repr_html_(self) -> str:
        shown = []
        for name, plot in self._plots.items():
            png, size = self[name]._repr_png_()
            shown.append(
                f'<figure><img width="{size["width"]}" alt="{html.escape(name)}" '
                f'src="data:image/png;base64,{base64.b64encode(png).decode()}"><figcaption>'
                f"<code>{html.escape(name)}</code> {html.escape(plot.caption)}"
                "</figcaption></figure>"
            )
        # Without these classes, a notebook takes the dollars of a label for a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(shown)}</div>'
