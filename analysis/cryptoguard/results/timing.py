"""Whether a row's cycles are exact, an estimate, or sampled."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cryptoguard.programs.traces import overlaps
from cryptoguard.settings.hosts import BATCHED, host_of

if TYPE_CHECKING:
    import pandas as pd

EXACT, ESTIMATE, SAMPLED = "exact", "estimate", "sampled"
MEANINGS = {
    EXACT: "the cycles come from gem5, or from a model that follows its rules",
    ESTIMATE: "the cycles come from CryptoGuard's own models, whose measured errors are in "
    "docs/out-of-order.md",
    SAMPLED: "CryptoGuard's own models timed windows of the run, and an interval covers only the "
    "error of that; docs/sampling.md has the method",
}


def timing_of(backend: str, settings: Mapping[str, Any], is_trace: bool) -> str:
    if backend == "builtin":
        return EXACT if host_of(settings) == BATCHED else ESTIMATE
    # Our own window model then decides when each miss is sent.
    return ESTIMATE if is_trace and overlaps(settings) else EXACT


def _named(timing: str) -> str:
    return "an estimate" if timing == ESTIMATE else timing


def statement_of(timing: str) -> str:
    return f"Timing is {_named(timing)}: {MEANINGS[timing]}."


def statement(results: pd.DataFrame) -> str:
    """A sentence on the timing of these rows, or one for each kind."""
    counts = {kind: n for kind in MEANINGS if (n := int((results["timing"] == kind).sum()))}
    if len(counts) < 2:
        return statement_of(next(iter(counts), EXACT))
    return " ".join(
        f"Timing is {_named(kind)} in {count} of {len(results)} rows"
        + (f": {MEANINGS[kind]}." if kind != EXACT else ".")
        for kind, count in counts.items()
    )
