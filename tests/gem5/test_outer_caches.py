"""The built-in L2 and L3 against gem5's, on a program that the recorded figures do not cover."""

import pytest

from cryptoguard.results.columns import CAUSES

pytestmark = pytest.mark.usefixtures("gem5")

L2 = {"icache.size": "1KiB", "dcache.size": "2KiB", "l2.size": "8KiB"}


@pytest.mark.parametrize(
    "settings",
    [
        L2,
        {**L2, "line": 32, "l2.latency": 3, "guard.scheme": "vault", "memory.latency": 60},
        {**L2, "l3.size": "32KiB", "l3.latency": 45},
        {**L2, "l2.assoc": 1, "l3.size": "16KiB", "l3.assoc": 2, "guard.group": 128},
    ],
    ids=str,
)
def test_unaligned_and_atomic_accesses_agree_within_a_percent(row, guest, settings):
    ours, theirs = (row(guest("mix"), settings, backend=host) for host in ("builtin", "gem5"))
    assert ours["instructions"] == theirs["instructions"]
    for name in ("baseline_cycles", "protected_cycles", "guard_fills", "l2_hit_pct"):
        assert ours[name] == pytest.approx(theirs[name], rel=0.01), name
    for result in (ours, theirs):
        added = result["protected_cycles"] - result["baseline_cycles"]
        assert sum(result[list(CAUSES)]) == added
