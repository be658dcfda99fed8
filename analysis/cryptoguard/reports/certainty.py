"""Say how far a sweep's layouts or its windows let its designs be told apart."""

from __future__ import annotations

import pandas as pd

from cryptoguard.reports.page import Section
from cryptoguard.reports.tables import Table
from cryptoguard.results import summary
from cryptoguard.results.intervals import CONFIDENCE, LAYOUT, has_layouts, source_of_intervals, ties

_MAX_DESIGNS, _MAX_TIES = 500, 200
_HEADINGS = {
    "overhead_pct": "mean",
    **{f"{name}_pct": name for name in ("low", "high", "least", "most")},
}


def _ranges(results: pd.DataFrame) -> str | Table:
    if len(results) > _MAX_DESIGNS * results[LAYOUT].nunique():
        return "There are too many points to list their ranges; cryptoguard.intervals gives them."
    frame = summary.intervals(results).rename(columns=_HEADINGS)
    if not has_layouts(results):
        frame = frame.drop(columns=["layouts", "least", "most"]).rename(
            columns={"mean": "overhead"}
        )
        return Table("intervals", "Each overhead in percent, with its interval.", frame)
    caption = "Each mean overhead in percent, with its interval and the range over the layouts."
    return Table("intervals", caption, frame)


def _method(results: pd.DataFrame) -> str:
    bars = f"± and the error bars give its {CONFIDENCE:.0%} confidence interval"
    if has_layouts(results):
        return (
            f"Each figure is a mean over {results[LAYOUT].nunique()} layouts of the stack, the "
            f"heap and the page frames. {bars}."
        )
    return (
        f"A sampled figure comes from windows of its run. {bars}, which is for the figure that "
        "timing the whole run would give. It does not cover another layout of the pages."
    )


def certainty_sections(results: pd.DataFrame) -> list[Section]:
    if not source_of_intervals(results):
        return []
    parts: list[str | Table] = [_method(results), _ranges(results)]
    if axes := summary.axes_of(results):
        designs = summary.labels_of(results, axes)
        whole = summary.whole(results, designs)
        cells = summary.counted(results).groupby([designs, results[LAYOUT]], sort=False)
        samples = cells.mean().unstack().loc[whole.index[whole]].dropna()
        if len(samples) < len(whole):
            parts.append(
                f"{len(whole) - len(samples)} of {len(whole)} designs lack a run or have a failed "
                "one, and are compared with no other."
            )
        if len(samples) < 2:
            return [Section("How sure this is", parts)]
        own = pd.Series({k: each.margin for k, each in summary.estimates(results, designs).items()})
        tied = ties(samples.head(_MAX_DESIGNS), own)
        first = f"first {_MAX_DESIGNS}" if len(samples) > _MAX_DESIGNS else len(samples)
        among = f"Of the {first} designs"
        if tied.empty:
            parts.append(f"{among}, any two can be told apart by their mean overhead.")
        else:
            caption = (
                f"{among}, {len(tied):,} pair(s) cannot be told apart: the interval of their "
                f"difference holds zero. Designs are named by {', '.join(axes)}."
            )
            caption += f" The first {_MAX_TIES} are shown." * (len(tied) > _MAX_TIES)
            parts.append(Table("ties", caption, tied.head(_MAX_TIES)))
    return [Section("How sure this is", parts)]
