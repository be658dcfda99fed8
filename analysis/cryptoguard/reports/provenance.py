"""The versions, compilers, settings and hashes that made some results."""

from __future__ import annotations

import platform

import matplotlib
import pandas as pd

from cryptoguard.reports.page import Section
from cryptoguard.reports.tables import Table
from cryptoguard.results import summary, timing
from cryptoguard.results.columns import settings_among
from cryptoguard.settings import show
from cryptoguard.support.version import signature


def made_by(tools: str, *tables: Table) -> Section:
    versions = (
        f"{tools} This page was made by {signature()}, on Python "
        f"{platform.python_version()} with pandas {pd.__version__} and matplotlib "
        f"{matplotlib.__version__}."
    )
    return Section("What made this", [versions, *tables])


def provenance(results: pd.DataFrame, *more: Table) -> Section:
    programs = results[["workload", "program_sha256", "compiler"]].drop_duplicates()
    programs = programs.rename(columns={"program_sha256": "SHA-256"})
    own = results.loc[results["scheme_sha256"] != "", [summary.SCHEME, "scheme_sha256"]]
    sources = own.drop_duplicates().set_axis(["scheme", "SHA-256"], axis=1)
    keys = settings_among(results.columns)
    settings = pd.DataFrame(
        {
            "setting": keys,
            "values": [", ".join(show(k, v) for v in summary.values_of(results, k)) for k in keys],
        }
    )
    simulators = " and ".join(dict.fromkeys(results["simulator"]))
    return made_by(
        f"Simulated by {simulators}. {timing.statement(results)}",
        Table("workloads", "The programs that ran.", programs),
        *[Table("schemes", "The sources of your own schemes.", sources)] * bool(len(sources)),
        Table("settings", "The settings of these results.", settings),
        *more,
    )
