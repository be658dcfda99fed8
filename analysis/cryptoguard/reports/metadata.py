"""What a guard's metadata costs: traffic by kind and by level, overflows, and speculation."""

from __future__ import annotations

import pandas as pd

from cryptoguard.reports.breakdown import means, stacked
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.tables import Table
from cryptoguard.results import summary
from cryptoguard.results.columns import LEVELS, METADATA, PARITY, own_traffic_among

_KINDS = {
    "tag_traffic_bytes": "tags",
    "counter_traffic_bytes": "counters",
    "node_traffic_bytes": "tree nodes",
    "reencryption_traffic_bytes": "overflows",
    PARITY: "parity",
}
_LEVELS = {"counter_traffic_bytes": "counters"} | {
    column: f"level {level}" + "+" * (level == len(LEVELS))
    for level, column in enumerate(LEVELS, 1)
}
_OVERFLOWS = {
    "page_reencryptions": "of data's counters",
    "node_overflows": "of nodes",
    "rekeys": "new keys",
}
_UNIT = "Traffic (% of that of data)"


def _of_data(rows: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    data = rows["data_traffic_bytes"].astype(float)
    shares = 100 * rows[list(names)].astype(float).div(data.where(data > 0), axis=0)
    return shares.rename(columns=names)


def further_traffic(rows: pd.DataFrame) -> pd.DataFrame:
    """Of each kind, in percent of the traffic in data."""
    own = own_traffic_among(rows.columns)
    used = {
        c: f"{name} (own)" if name in _KINDS.values() else name
        for c, name in own.items()
        if rows[c].fillna(0).any()
    }
    return _of_data(rows, _KINDS | used)


def by_kind(rows: pd.DataFrame, labels: pd.Series[str], heading: str) -> list[Table | Plot]:
    caption = "Further traffic, in percent of the bytes of data: the mean over the workloads."
    shares = further_traffic(rows)
    table = Table("traffic", caption, means(shares, rows, labels, heading))
    return stacked(table, list(shares.columns), _UNIT)


def _by_level(rows: pd.DataFrame, labels: pd.Series[str], heading: str) -> list[Table | Plot]:
    shares = _of_data(rows, _LEVELS)
    shares = shares.loc[:, shares.any()]
    caption = "Traffic by tree level, in percent of the bytes of data: the mean over the workloads."
    table = Table("levels", caption, means(shares, rows, labels, heading))
    return stacked(table, list(shares.columns), _UNIT)


def _transfers(total: str, rows: pd.DataFrame, labels: pd.Series[str], heading: str) -> Table:
    levels = zip(METADATA[total], _LEVELS.values(), strict=True)
    names = {total: "all"} | {column: name for column, name in levels if rows[column].any()}
    rates = rows[list(names)].astype(float).div(_accesses(rows), axis=0).rename(columns=names)
    way = total.removeprefix("metadata_")
    caption = (
        f"{way.title()} of counter blocks and nodes in 100 accesses to data, without those of "
        "overflows: the mean over the workloads."
    )
    return Table(f"metadata-{way}", caption, means(100 * rates, rows, labels, heading))


def _accesses(rows: pd.DataFrame) -> pd.Series[float]:
    accesses = rows["data_traffic_bytes"].astype(float) / rows["guard.group"].astype(float)
    return accesses.where(accesses > 0)


def _overflows(rows: pd.DataFrame, labels: pd.Series[str], heading: str) -> Table:
    rates = 1e6 * rows[list(_OVERFLOWS)].astype(float).div(_accesses(rows), axis=0)
    caption = "Overflows in a million accesses to data: the mean over the workloads."
    return Table(
        "overflows", caption, means(rates.rename(columns=_OVERFLOWS), rows, labels, heading)
    )


def _unverified(rows: pd.DataFrame, labels: pd.Series[str], heading: str) -> Table:
    cycles = rows["unverified_cycles"].astype(float)
    figures = pd.DataFrame(
        {
            "cycles for each fill": cycles / rows["guard_fills"].astype(float),
            "% of the run": 100 * cycles / summary.guarded_cycles(rows).astype(float),
        }
    )
    caption = (
        "How long data was in use before it was verified: the mean over the workloads. Fills that "
        "overlap each count, so their sum can pass the whole run."
    )
    return Table("unverified", caption, means(figures, rows, labels, heading))


def parts(rows: pd.DataFrame, labels: pd.Series[str], heading: str) -> list[Table | Plot]:
    """Each table, for the variants that have any. Older results may lack the figures."""

    def variants(columns: list[str], needed: list[str]) -> tuple[pd.DataFrame, pd.Series[str]]:
        some = (rows[columns].fillna(0) > 0).any(axis=1)
        unknown = rows[needed].isna().any(axis=1)
        chosen = labels.isin(labels[some]) & ~labels.isin(labels[unknown])
        return rows[chosen], labels[chosen]

    found: list[Table | Plot] = []
    if len((trees := variants(["counter_traffic_bytes"], list(_LEVELS)))[0]):
        found += _by_level(*trees, heading)
    if len((moving := variants(list(METADATA), list(METADATA)))[0]):
        found += [_transfers(total, *moving, heading) for total in METADATA]
    if len((counting := variants(["counter_traffic_bytes", "rekeys"], ["rekeys"]))[0]):
        found.append(_overflows(*counting, heading))
    if len((early := variants(["unverified_cycles"], ["unverified_cycles"]))[0]):
        found.append(_unverified(*early, heading))
    return found
