"""What to call each cause of added cycles, in the words that fit a scheme."""

from __future__ import annotations

from collections.abc import Iterable

from cryptoguard.results.columns import CAUSE_NAMES
from cryptoguard.settings import declared


def has_a_tree(scheme: str) -> bool:
    """Whether it keeps counters or nodes in memory. One that is not installed may."""
    return declared.is_used("guard.cache.size", scheme)


def cause_names(schemes: Iterable[str]) -> dict[str, str]:
    """The label of each cause's column, which is true of all these schemes."""
    if any(map(has_a_tree, schemes)):
        return CAUSE_NAMES | {"added_transfer_cycles": "metadata transfers"}
    return dict(CAUSE_NAMES)
