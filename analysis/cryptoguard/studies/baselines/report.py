"""The page of the baselines study."""

from __future__ import annotations

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from cryptoguard.reports import metadata
from cryptoguard.reports.attack_table import attack_table
from cryptoguard.reports.drawing import charts, labelling, scaling
from cryptoguard.reports.drawing.plot import Plot
from cryptoguard.reports.page import Section, write_page
from cryptoguard.reports.provenance import provenance
from cryptoguard.reports.tables import Table
from cryptoguard.results import timing
from cryptoguard.results.cautions import cautions
from cryptoguard.results.files import ATTACKS
from cryptoguard.results.intervals import Estimate, margin_of_mean, own_margins
from cryptoguard.settings import declared, show
from cryptoguard.studies.baselines import comparisons, formats
from cryptoguard.studies.baselines.published import ACCESSES, KIB, MIB
from cryptoguard.support import values
from cryptoguard.support.errors import warn

_STORED = ("onchip_bytes", "offchip_bytes", "counter_bytes", "node_bytes", "ecc_bytes")
_DIFFERENCES = (
    "The published means are over SPEC 2006 and GAP, with footprints of 85 MB to 12.5 GB, after 25 "
    "billion instructions that age the counters. Here counters start at zero, and age over the "
    "{:,.0f} instructions that a core counts on average. Synergy's baseline also caches counters "
    "in the last-level cache. The gaps depend on locality, so read them with the table of further "
    "accesses. Nothing was tuned toward these figures."
)
_CHOICE = (
    "The workloads were chosen by their locality on platform=micro2018, before any speed-up was "
    "seen: they are the bundled kernels with the fewest accesses to metadata under sc-64, as many "
    "as bring the mean nearest to the paper's. Each skips its start-up."
)


def _variant(results: pd.DataFrame) -> str:
    variants = results.loc[results["scheme"].isin(ACCESSES), "guard.variant"]
    if (variants == "artifact").all():
        return (
            "VAULT, SC-64 and Morphable Counters ran with guard.variant=artifact: as in the "
            "simulator that made the published means. The sizes and the worst patterns are those "
            "of the printed formats."
        )
    return (
        "VAULT, SC-64 and Morphable Counters ran with their printed formats. The published means "
        "came from a simulator whose counters overflow less often, as guard.variant=artifact does."
    )


def _labels(results: pd.DataFrame) -> pd.Series[str]:
    """A scheme's name, with the place of its MACs where that is not its own."""
    own = results["scheme"].map({s: comparisons.own_place(s) for s in set(results["scheme"])})
    place = results["guard.mac_place"]
    return results["scheme"].where(place == own, results["scheme"] + ", " + place)


def with_every_scheme(results: pd.DataFrame) -> pd.DataFrame:
    """The rows of the workloads that ran them all, so that each mean is over the same ones."""
    rows = results["workload"].value_counts()
    return results[results["workload"].isin(rows.index[rows == rows.max()])]


def _slowdown(results: pd.DataFrame, labels: pd.Series[str]) -> tuple[Plot, Table]:
    names = list(dict.fromkeys(labels))
    overheads, margins = (
        {
            str(workload): rows.set_axis(labels[rows.index]).reindex(names)
            for workload, rows in figures.groupby(results["workload"], sort=False)
        }
        for figures in (results["overhead_pct"], own_margins(results))
    )
    caption = "Overhead in percent, against the same platform with no guard."

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        series = {k: list(map(Estimate, overheads[k], margins[k])) for k in overheads}
        labelling.legend(axes, charts.bars(axes, series))
        labelling.categories(axes, names)
        scaling.scale(axes, list(results["overhead_pct"]), "Overhead (%)")

    columns = overheads | {f"{k} ±": each for k, each in margins.items() if each.notna().any()}
    frame = pd.DataFrame(columns).rename_axis("scheme").reset_index()
    return Plot("slowdown", caption, draw), Table("slowdown", caption, frame)


def _like_for_like(results: pd.DataFrame) -> pd.DataFrame:
    """With storage in proportion for the whole of memory, where a scheme covers only a part."""
    covered = [
        size if ranges == "all" else sum(end - start for start, end in values.spans(ranges))
        for size, ranges in zip(results["memory.size"], results["guard.ranges"], strict=True)
    ]
    scale = float(results["memory.size"].max()) / pd.Series(covered, results.index)
    return results.assign(**{column: results[column] * scale for column in _STORED})


def _storage(results: pd.DataFrame, labels: pd.Series[str]) -> Table:
    rows = _like_for_like(results)[~labels.duplicated()]
    size = rows["memory.size"].map(lambda each: show("memory.size", each))
    frame = pd.DataFrame(
        {
            "scheme": labels[rows.index],
            "for": show("memory.size", rows["memory.size"].max()),
            "ran on": size.where(rows["guard.ranges"] == "all", rows["guard.ranges"]),
            "on chip (KiB)": rows["onchip_bytes"] / KIB,
            "off chip (MiB)": rows["offchip_bytes"] / MIB,
            "of it, counters (MiB)": rows["counter_bytes"] / MIB,
            "of it, tree (MiB)": rows["node_bytes"] / MIB,
            "in ECC bits (MiB)": rows["ecc_bytes"] / MIB,
        }
    )
    caption = (
        "What each scheme stores beside the data. One that ran on a part is scaled to the whole."
    )
    return Table("storage", caption, frame)


def _overview(results: pd.DataFrame, labels: pd.Series[str], attacks: pd.DataFrame) -> pd.DataFrame:
    results = _like_for_like(results)
    whole = attacks[(attacks["missed"] == 0) & (attacks["trials"] > 0)]
    caught = whole.groupby("scheme")["kind"].agg(", ".join)
    figures = pd.DataFrame(
        {
            "overhead (%)": results["overhead_pct"],
            "further traffic (%)": metadata.further_traffic(results).sum(axis=1),
            "on chip (KiB)": results["onchip_bytes"] / KIB,
            "off chip (MiB)": results["offchip_bytes"] / MIB,
        }
    )
    frame = figures.astype(float).groupby(labels, sort=False).mean()
    if (margins := own_margins(results)).notna().any():
        frame.insert(1, "±", margins.groupby(labels, sort=False).agg(margin_of_mean))
    schemes = results["scheme"].groupby(labels, sort=False).first()
    frame["caught every"] = schemes.map(caught).fillna("")
    return frame.rename_axis("scheme").reset_index()


def write_report(
    directory: Path,
    results: pd.DataFrame,
    compared: pd.DataFrame,
    attacks: pd.DataFrame,
    own_workloads: bool,
) -> pd.DataFrame:
    """Returns the table that comes first. Of the results, `compared` stand beside the papers."""
    common = with_every_scheme(results)
    labels = _labels(common)
    doubts = list(dict.fromkeys([*cautions(common), *cautions(compared)]))
    for each in doubts:
        warn(each)
    doubts += [declared.SCHEMES.get(s, {}).get("warning", "") for s in common["scheme"].unique()]
    names = list(dict.fromkeys(common["workload"]))
    over = " and ".join(names) if len(common) < len(results) else "the workloads"
    overview = Table(
        "baselines",
        f"Every scheme: means over {over}, and the attacks of which it caught every trial.",
        _overview(common, labels, attacks),
    )
    sections = [
        Section(
            "Every scheme",
            [
                timing.statement(common),
                _variant(results),
                *(f"Warning: {d}." for d in doubts if d),
                overview,
            ],
        ),
        Section("Storage", [_storage(common, labels), formats.tree_sizes()]),
        Section("Slowdown", _slowdown(common, labels)),
        Section(
            "Beside the papers",
            [
                *([_CHOICE] if own_workloads else []),
                _DIFFERENCES.format((compared["instructions"] / compared["cores"]).mean()),
                timing.statement(compared),
                *comparisons.against_the_papers(compared),
                comparisons.accesses(compared),
                comparisons.orders(compared),
                formats.worst_patterns(),
            ],
        ),
        Section(
            "Traffic and overflows",
            [
                *metadata.by_kind(common, labels, "scheme"),
                *metadata.parts(common, labels, "scheme"),
            ],
        ),
        Section("Attacks", [attack_table(directory / ATTACKS)]),
        provenance(results),
    ]
    write_page(directory, "The baselines of secure memory", sections)
    return overview.frame
