"""The page of the offload study."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import labelling, scaling, styles
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.page import Section
from cryptoguard.reports.tables import Table
from cryptoguard.studies.offload.accelerator import break_even
from cryptoguard.studies.offload.algorithms import ALGORITHMS

_METHOD = (
    "The software's cycles are measured on the simulated core, with the key set up and the caches "
    "warm. So are those of the driver, and of the modes, which stay in software as in Zhou's "
    "system. The cycles of the call, the bus and the engines are assumed: see the parameters "
    "below. The accelerator is only that cost, and computes nothing."
)
_AGAINST_ZHOU = (
    "Zhou et al. give ratios of an FPGA to an ARM core, and no latencies, so only trends can be "
    "compared. Our two directions are built alike, and so gain about as much, where their "
    "decryption gains 6 times more for AES and 42 times more for RSA. GCM gains least in both, "
    "since GHASH stays in software."
)
_CALLS = (0, 10**3, 10**4, 10**5, 10**6)


def _break_even(rows: pd.DataFrame, call: Any) -> int | None:
    gains = rows["software"] - rows["offloaded"] + rows["call"] - call
    return break_even(list(rows["bytes"]), list(gains))


def _summary(name: str, rows: pd.DataFrame) -> dict[str, Any]:
    longest = rows.iloc[-1]
    return {
        "algorithm": name,
        "software": longest["software"] / longest["bytes"],
        "offloaded": longest["offloaded"] / longest["bytes"],
        "speed-up": longest["speed-up"],
        "Zhou's": ALGORITHMS[name].published,
        "pays from (bytes)": _break_even(rows, rows["call"]),
    }


def _plot(by_name: Mapping[str, pd.DataFrame]) -> Plot:
    shown = [
        name
        for name in by_name
        if name.replace("decrypt", "encrypt") not in by_name.keys() - {name}
    ]

    def draw(figure: Figure) -> None:
        axes, handles = figure.subplots(), {}
        for index, name in enumerate(shown):
            rows = by_name[name]
            (handles[name],) = axes.plot(
                rows["bytes"], rows["speed-up"], **styles.line_style(index)
            )
        axes.axhline(1, color="black", linewidth=0.6)
        axes.set_xscale("log", base=2)
        axes.set(xlabel="Message (bytes)", ylabel="Speed-up", ylim=(0, None))
        scaling.label_logarithms(axes.xaxis)
        labelling.legend(axes, handles)

    caption = "Above the line, offload pays. A decryption is left out if its encryption is shown."
    return Plot("offload", caption, draw)


def sections(cycles: pd.DataFrame, passed: Mapping[str, int]) -> tuple[pd.DataFrame, list[Section]]:
    """The main table, and the page."""
    by_name = {str(name): rows for name, rows in cycles.groupby("algorithm", sort=False)}
    frame = pd.DataFrame([_summary(*each) for each in by_name.items()])
    frame = frame.astype({"pays from (bytes)": "Int64"})
    caption = (
        "Cycles for each byte of the longest message, and the speed-up on it. The last column is "
        "empty if offload does not pay even there."
    )
    by_call = pd.DataFrame(
        {f"{call:,}": [_break_even(rows, call) for rows in by_name.values()] for call in _CALLS},
        dtype="Int64",
    )
    by_call.insert(0, "algorithm", list(by_name))
    checks: list[str | Table] = ["Every measured message gave the same result as another library."]
    if passed:
        counts = pd.DataFrame(list(passed.items()), columns=["algorithm", "vectors"])
        checks.append(Table("vectors", "NIST's vectors that were run. All passed.", counts))
    else:
        checks.append("NIST's vectors were not installed, and were not run.")
    return frame, [
        Section("Speed-ups", [_METHOD, Table("offload", caption, frame), _AGAINST_ZHOU]),
        Section(
            "Message size",
            [
                _plot(by_name),
                Table(
                    "break-even", "Bytes from which offload pays, by the call's cycles.", by_call
                ),
                Table("cycles", "The core's cycles for each message.", cycles),
            ],
        ),
        Section("Checks", checks),
    ]
