"""The page of the leakage study."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import labelling, scaling, styles
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.page import Section
from cryptoguard.reports.tables import Table
from cryptoguard.studies.leakage.attacks import T_THRESHOLD, Assessment, Recovery
from cryptoguard.studies.leakage.chip import VARIANCE, Design

#: Pammu et al., IEEE Trans. Information Forensics and Security, 2019, Figs. 19 and 20.
_PUBLISHED = pd.DataFrame(
    [
        ("one core", "39,000", 0.29, 4.4),
        ("asynchronous cores", "not at 500,000", 0.017, 0.96),
    ],
    columns=["design", "traces for one byte", "correlation", "SNR (dB)"],
)
_LIMITS = (
    "A simulation of register values has no glitches, no coupling between wires, no radiation and "
    "no filter between the die and the probe. It cannot show dual-rail asynchronous logic, to "
    "which Pammu credits most of the gain. Its noise is assumed: the traces needed grow with "
    "its square, and the more there is, the less further cores add to it. The attack is "
    "first-order, on one byte of one core; one that models more needs fewer traces. A key that is "
    "not found here is no evidence that a chip is safe."
)
_ADJUSTING = (
    "Adjusting keeps a new key from repeating the last one's Hamming weight or distance. CPA uses "
    "neither, so adjusting does not slow it. Only a short life of the key limits the attack, and "
    "the bytes that it does find still shrink a search for the rest."
)


class Attacked(NamedTuple):
    design: Design
    recoveries: Sequence[Recovery]
    assessment: Assessment


def _median(counts: Iterable[float]) -> int | None:
    middle = statistics.median_high(counts)
    return int(middle) if math.isfinite(middle) else None


def _row(each: Attacked) -> dict[str, Any]:
    recoveries = each.recoveries
    return {
        "design": each.design.name,
        "one byte": _median(n for one in recoveries for n in one.for_each_byte()),
        "whole key": _median(one.for_the_key() for one in recoveries),
        "keys found": sum(int(one.right[-1].all()) for one in recoveries),
        "bytes found": statistics.fmean(one.right[-1].sum() for one in recoveries),
        "correlation": round(statistics.fmean(one.correlation for one in recoveries), 4) + 0,
        "TVLA fails at": _median([each.assessment.detected_at()]),
        "last t": round(each.assessment.t[-1], 2),
    }


def _bytes_found(recoveries: Sequence[Recovery]) -> tuple[list[int], Any]:
    """An attack that ended early had the whole key."""
    traces = max((each.traces for each in recoveries), key=len)
    counts = [
        np.pad(each.right.sum(axis=1), (0, len(traces) - len(each.traces)), "edge")
        for each in recoveries
    ]
    return traces[1:], np.mean(counts, axis=0)[1:]


def _curves(figure: Figure, curves: Mapping[str, tuple[Any, Any]], label: str) -> Axes:
    axes, handles = figure.subplots(), {}
    for index, (name, curve) in enumerate(curves.items()):
        style = {**styles.line_style(index), "markevery": (index % len(curve[0]), 12)}
        (handles[name],) = axes.plot(*curve, **style)
    axes.set(xscale="log", xlabel="Traces", ylabel=label)
    scaling.label_logarithms(axes.xaxis)
    labelling.legend(axes, handles)
    return axes


def _plots(results: Sequence[Attacked]) -> list[Plot]:
    def cpa(figure: Figure) -> None:
        curves = {each.design.name: _bytes_found(each.recoveries) for each in results}
        _curves(figure, curves, "Key bytes found").set(ylim=(0, 16.5), yticks=range(0, 17, 4))

    def tvla(figure: Figure) -> None:
        axes = _curves(
            figure, {each.design.name: each.assessment for each in results}, "Largest |t|"
        )
        axes.set_yscale("log")
        scaling.label_logarithms(axes.yaxis)
        axes.axhline(T_THRESHOLD, color="black", linewidth=0.6)

    return [
        Plot("cpa", "Bytes whose best guess is right, on average over the keys.", cpa),
        Plot("tvla", f"Above the line at {T_THRESHOLD}, a design leaks.", tvla),
    ]


def sections(
    results: Sequence[Attacked], noise: float, patterns: pd.DataFrame
) -> tuple[pd.DataFrame, list[Section]]:
    """The main table, and the page."""
    counts = dict.fromkeys(("one byte", "whole key", "TVLA fails at"), "Int64")
    frame = pd.DataFrame(map(_row, results)).astype(counts)
    model = (
        "Each cycle gives one sample: the Hamming weight of each core's 128-bit state register, "
        f"summed, plus Gaussian noise of {noise:g} bits. For one core that is a signal-to-noise "
        f"ratio of {10 * math.log10(VARIANCE / noise**2):.1f} dB. Each design keeps what those "
        "above it have. With key adjusting, a key lasts for Pammu's 500 MB."
    )
    caption = (
        "Median traces from which CPA's best guess stays right, over "
        f"{len(results[0].recoveries)} keys. A cell is empty if that was not within the traces "
        "allowed. By chance, 0.06 bytes are found. TVLA is one run, of a fixed block against "
        "random ones; it fails from where |t| stays above the threshold."
    )
    return frame, [
        Section(
            "Traces needed",
            [
                model,
                Table("leakage", caption, frame),
                Table("published", "Pammu's chip.", _PUBLISHED, digits=2),
                *_plots(results),
            ],
        ),
        Section("Key adjusting", [_ADJUSTING, Table("patterns", "Repeated patterns.", patterns)]),
        Section("What this cannot show", [_LIMITS]),
    ]
