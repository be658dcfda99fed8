"""The page of the rtl study."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import charts, labelling
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.page import Section
from cryptoguard.reports.tables import Table
from cryptoguard.studies.rtl.checks import MAX_GROUPS
from cryptoguard.studies.rtl.cycles import LINE_BLOCKS, LOOK_UP
from cryptoguard.studies.rtl.design import Design
from cryptoguard.studies.rtl.synthesis import Area

#: Table 3 of Zhang et al., Micromachines 12(5):560, 2021.
ZHANG, ZHANG_BLOCK_RAMS = Area(registers=4923, luts=11956), 42

_CYCLES = (
    "The formula is Zhang's 12 + ceil(n/q) + log2 q. The engine takes 11 cycles for AES: the first "
    "key, and ten rounds. It then hashes a row of q blocks in each cycle, and the block of lengths "
    "too, which the formula leaves out. Several lanes merge sooner than in log2 q cycles, since "
    "each multiplies by only the powers of H that it owes. One cycle sums them and adds the mask. "
    "A looped core takes a row every 11 cycles, and the mask needs a row of its own whenever the "
    "text fills its last, so looped cores come near the formula only if q is above n."
)
_AREA = (
    "Yosys maps for area here, with every S-box in LUTs, and neither places nor routes. So there "
    "is no count of slices and no clock rate: that a round of AES or a product fits in one cycle "
    f"is assumed. Zhang's figures are from an implemented FPGA, and come with {ZHANG_BLOCK_RAMS} "
    "block RAMs."
)


class Findings(NamedTuple):
    checks: pd.DataFrame
    cycles: pd.DataFrame
    engines: Mapping[Design, Area]
    multipliers: Mapping[str, Area]


def _line_table(cycles: pd.DataFrame) -> Table:
    line = cycles[cycles["blocks"] == LINE_BLOCKS]
    frame = line[["q", "cores"]].assign(
        formula=line["formula"] + LOOK_UP,
        measured=line["measured"] + LOOK_UP,
        difference=line["measured"] - line["formula"],
        interval=line["interval"],
    )
    caption = (
        f"Cycles for a line of 64 bytes. Both figures include the paper's {LOOK_UP} cycles for the "
        "timestamp, which are not measured. The interval is between lines that come back to back."
    )
    return Table("line", caption, frame.reset_index(drop=True))


def _cycle_plot(cycles: pd.DataFrame) -> Plot:
    line = cycles[cycles["blocks"] == LINE_BLOCKS]
    lanes = line.drop_duplicates("q")
    columns = {"formula": lanes["formula"]}
    columns |= {str(cores): rows["measured"] for cores, rows in line.groupby("cores", sort=False)}

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        labelling.legend(axes, charts.plain_bars(axes, columns))
        labelling.categories(axes, [str(q) for q in lanes["q"]])
        axes.set(xlabel=labelling.axis_name("guard.lanes"), ylabel="Cycles")

    return Plot("cycles", "The engine's cycles for a line, without the timestamp's.", draw)


def _areas(findings: Findings) -> Section:
    if not findings.engines:
        return Section("Area", ["Nothing was synthesized."])
    engines = pd.DataFrame(
        [*((each.name, *area) for each, area in findings.engines.items()), ("Zhang", *ZHANG)],
        columns=["design", "registers", "LUTs"],
    )
    plain = findings.multipliers["plain"].luts
    multipliers = pd.DataFrame(
        [(k, each.luts, 100 * each.luts / plain) for k, each in findings.multipliers.items()],
        columns=["multiplier", "LUTs", "% of plain"],
    )
    caption = "One multiplier with its reduction. KOn has n steps of Karatsuba."
    return Section(
        "Area",
        [
            _AREA,
            Table("area", "The engine on a Virtex-5, beside Zhang's Table 3.", engines),
            Table("multipliers", caption, multipliers),
        ],
    )


def sections(findings: Findings, workload: str) -> tuple[pd.DataFrame, list[Section]]:
    """The main table, and the page."""
    line = _line_table(findings.cycles)
    lengths = (
        "Cycles by length, without the timestamp's. The first pads need no data, so the time from "
        "when its first row is taken is shorter."
    )
    checks = (
        "Jobs that came out right, which is all of them. Random jobs and the dump are checked "
        f"against the cryptography library. The dump is the memory that {workload} left under the "
        f"gcm scheme, up to its first {MAX_GROUPS:,} groups."
    )
    if "NIST's vectors" not in findings.checks:
        checks += " NIST's vectors were not installed, and were not run."
    return line.frame, [
        Section(
            "Cycles",
            [
                _CYCLES,
                line,
                _cycle_plot(findings.cycles),
                Table("cycles", lengths, findings.cycles),
            ],
        ),
        _areas(findings),
        Section("Checks", [Table("checks", checks, findings.checks)]),
    ]
