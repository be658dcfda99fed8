"""Our runs beside the means that the papers report."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from cryptoguard.reports import drawing
from cryptoguard.reports.drawing import Plot
from cryptoguard.reports.tables import Table
from cryptoguard.results.intervals import Estimate
from cryptoguard.results.rows import PARITY, TRAFFIC
from cryptoguard.settings import resolve
from cryptoguard.studies.baselines.published import ACCESSES, COMPARISONS

PUBLISHED = "published mean"
_SPEEDUP, _TRAFFIC = "speed-up (%)", "more traffic (%)"


def own_place(scheme: str) -> str:
    return str(resolve({"guard.scheme": scheme})["guard.mac_place"])


def _rows_of(results: pd.DataFrame, scheme: str, mac_place: str) -> pd.DataFrame:
    place = own_place(scheme) if mac_place == "own" else mac_place
    chosen = results[(results["scheme"] == scheme) & (results["guard.mac_place"] == place)]
    return chosen.set_index("workload")


def _pairs(results: pd.DataFrame) -> Iterator[dict[str, Any]]:
    kinds = [*TRAFFIC, PARITY]
    for each in COMPARISONS:
        ours, theirs = (_rows_of(results, s, each.mac_place) for s in (each.scheme, each.against))
        names = {"scheme": each.scheme, "against": each.against}
        for workload in ours.index.intersection(theirs.index):
            a, b = ours.loc[workload], theirs.loc[workload]
            moved = b[kinds].sum()
            yield names | {
                "workload": workload,
                _SPEEDUP: 100 * (b["protected_cycles"] / a["protected_cycles"] - 1),
                _TRAFFIC: 100 * (a[kinds].sum() / moved - 1) if moved else None,
            }
        yield names | {
            "workload": PUBLISHED,
            _SPEEDUP: each.speedup_pct,
            _TRAFFIC: each.traffic_pct,
        }


def against_the_papers(results: pd.DataFrame) -> tuple[Plot, Table]:
    frame = pd.DataFrame(_pairs(results))
    caption = (
        "Each design against the one that its paper compares it with. The first two have all "
        "MACs in the ECC bits, as in the Morphable paper."
    )

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        labels = frame["scheme"] + "\nover " + frame["against"]
        pairs = list(dict.fromkeys(labels))
        series = {}
        for workload, rows in frame.set_index(labels).groupby("workload", sort=False):
            figures = rows[_SPEEDUP].reindex(pairs)
            series[str(workload)] = [Estimate(each, float("nan")) for each in figures]
        drawing.legend(axes, drawing.bars(axes, series))
        axes.set_xticks(range(len(pairs)), pairs)
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set_ylabel("Speed-up (%)")

    return Plot("comparisons", caption, draw), Table("comparisons", caption, frame)


def orders(results: pd.DataFrame) -> Table:
    theirs = sorted(
        ACCESSES, key=lambda s: -sum(c.speedup_pct for c in COMPARISONS if c.scheme == s)
    )
    rows = pd.concat([_rows_of(results, scheme, "ecc") for scheme in ACCESSES])
    found = []
    for workload, part in rows.groupby(level=0, sort=False):
        ranks = part.groupby("protected_cycles")["scheme"]
        found.append((workload, ", ".join(" = ".join(equals) for _, equals in ranks)))
    frame = pd.DataFrame([*found, (PUBLISHED, ", ".join(theirs))], columns=["workload", "order"])
    return Table("order", "VAULT, SC-64 and Morphable Counters, from the fastest.", frame)


def accesses(results: pd.DataFrame) -> Table:
    found: list[tuple[Any, ...]] = []
    for scheme, theirs in ACCESSES.items():
        rows = _rows_of(results, scheme, "ecc")
        data = rows["data_traffic_bytes"].astype(float)
        tree = (rows["counter_traffic_bytes"] + rows["node_traffic_bytes"]).astype(float) / data
        overflows = rows["reencryption_traffic_bytes"].astype(float) / data
        found += [(scheme, *each) for each in zip(rows.index, tree, overflows, strict=True)]
        found.append((scheme, PUBLISHED, *theirs))
    frame = pd.DataFrame(found, columns=["scheme", "workload", "counters and nodes", "overflows"])
    return Table("accesses", "Further accesses to memory, for each access to data.", frame)
