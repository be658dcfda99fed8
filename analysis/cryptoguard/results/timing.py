"""Whether a row's cycles are exact or an estimate."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cryptoguard.programs.traces import overlaps
from cryptoguard.settings.hosts import BATCHED, host_of

if TYPE_CHECKING:
    import pandas as pd

EXACT, ESTIMATE = "exact", "estimate"
MEANINGS = {
    EXACT: "the cycles come from gem5, or from a model that follows its rules",
    ESTIMATE: "the cycles come from CryptoGuard's own models, whose measured errors are in "
    "docs/out-of-order.md",
}


def timing_of(backend: str, settings: Mapping[str, Any], is_trace: bool) -> str:
    if backend == "builtin":
        return EXACT if host_of(settings) == BATCHED else ESTIMATE
    # Our own window model then decides when each miss is sent.
    return ESTIMATE if is_trace and overlaps(settings) else EXACT


def statement_of(timing: str) -> str:
    return f"Timing is {'an estimate' if timing == ESTIMATE else 'exact'}: {MEANINGS[timing]}."


def statement(results: pd.DataFrame) -> str:
    """A sentence on the timing of these rows."""
    estimates = int((results["timing"] == ESTIMATE).sum())
    if estimates in (0, len(results)):
        return statement_of(ESTIMATE if estimates else EXACT)
    return (
        f"Timing is exact in {len(results) - estimates} of {len(results)} rows. In the others it "
        f"is an estimate: {MEANINGS[ESTIMATE]}."
    )
