"""Our runs beside the means that the papers report."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cryptoguard.reports.drawing import charts, labelling
from cryptoguard.reports.drawing.plot import PAGE, Plot
from cryptoguard.reports.tables import Table
from cryptoguard.results.columns import PARITY, TRAFFIC
from cryptoguard.results.intervals import Estimate, margin_of_mean, own_margins
from cryptoguard.settings import resolve
from cryptoguard.studies.baselines.published import ACCESSES, COMPARISONS, Comparison

PUBLISHED, MEAN, GEOMETRIC_MEAN = "published mean", "mean", "geometric mean"
_SPEEDUP, _MARGIN, _TRAFFIC = "speed-up (%)", "±", "more traffic (%)"
_SPEED = "normalized_performance"


def own_place(scheme: str) -> str:
    return str(resolve({"guard.scheme": scheme})["guard.mac_place"])


def _rows_of(results: pd.DataFrame, scheme: str, mac_place: str) -> pd.DataFrame:
    place = own_place(scheme) if mac_place == "own" else mac_place
    chosen = results[(results["scheme"] == scheme) & (results["guard.mac_place"] == place)]
    return chosen.set_index("workload")


def _logarithms(results: pd.DataFrame, pair: Comparison) -> pd.DataFrame:
    """Of the ratios of speed and of traffic, for each workload that ran under both schemes."""
    results = results.assign(doubt=own_margins(results, _SPEED) / results[_SPEED])
    ours, theirs = (_rows_of(results, s, pair.mac_place) for s in (pair.scheme, pair.against))
    both = ours.index.intersection(theirs.index)
    ours, theirs = ours.loc[both], theirs.loc[both]
    moved, base = (rows[[*TRAFFIC, PARITY]].astype(float).sum(axis=1) for rows in (ours, theirs))
    return pd.DataFrame(
        {
            _SPEEDUP: np.log(ours[_SPEED] / theirs[_SPEED]),
            _MARGIN: np.hypot(ours["doubt"], theirs["doubt"]),
            _TRAFFIC: np.log(moved / base.where(base > 0)),
        }
    )


def _gaps(results: pd.DataFrame, pair: Comparison) -> list[tuple[Any, ...]]:
    found = _logarithms(results, pair)
    if len(found) > 1:
        means = found[_SPEEDUP].mean(), margin_of_mean(found[_MARGIN]), found[_TRAFFIC].mean()
        found.loc[GEOMETRIC_MEAN] = means
    rows = [
        (name, 100 * np.expm1(speed), 100 * np.exp(speed) * doubt, 100 * np.expm1(traffic))
        for name, speed, doubt, traffic in found.itertuples()
    ]
    rows.append((PUBLISHED, pair.speedup_pct, np.nan, pair.traffic_pct))
    return [(pair.scheme, pair.against, *row) for row in rows]


def against_the_papers(results: pd.DataFrame) -> tuple[Plot, Table]:
    frame = pd.DataFrame(
        [row for pair in COMPARISONS for row in _gaps(results, pair)],
        columns=["scheme", "against", "workload", _SPEEDUP, _MARGIN, _TRAFFIC],
    )
    caption = (
        "Each design against the one that its paper compares it with. The first two have all "
        "MACs in the ECC bits, as in the Morphable paper."
    )
    names = list(dict.fromkeys(frame["workload"]))

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        pairs = frame.groupby(frame["scheme"] + " over " + frame["against"], sort=False)
        placed = {str(k): rows.set_index("workload").reindex(names) for k, rows in pairs}
        series = {k: list(map(Estimate, v[_SPEEDUP], v[_MARGIN])) for k, v in placed.items()}
        labelling.legend(axes, charts.bars(axes, series))
        labelling.categories(axes, names)
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set_ylabel("Speed-up (%)")

    plot = Plot("comparisons", caption, draw, (PAGE, 2.0))
    shown = frame if frame[_MARGIN].notna().any() else frame.drop(columns=_MARGIN)
    return plot, Table("comparisons", caption, shown)


def orders(results: pd.DataFrame) -> Table:
    theirs = sorted(
        ACCESSES, key=lambda s: -sum(c.speedup_pct for c in COMPARISONS if c.scheme == s)
    )
    rows = pd.concat([_rows_of(results, scheme, "ecc") for scheme in ACCESSES])
    found = []
    for workload, part in rows.groupby(level=0, sort=False):
        ranks = part["scheme"].groupby(-part[_SPEED].to_numpy())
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
        if len(rows) > 1:
            found.append((scheme, MEAN, tree.mean(), overflows.mean()))
        found.append((scheme, PUBLISHED, *theirs))
    frame = pd.DataFrame(found, columns=["scheme", "workload", "counters and nodes", "overflows"])
    caption = "Locality: further accesses to memory, for each access to data."
    return Table("accesses", caption, frame)
