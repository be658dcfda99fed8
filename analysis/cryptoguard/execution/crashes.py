"""A campaign that cuts the power at random accesses."""

from __future__ import annotations

from collections import Counter
from typing import Any

import pandas as pd

from cryptoguard.execution.campaigns import MAX_RUNS, Target, seed_for
from cryptoguard.results.measurement import stat
from cryptoguard.settings.guard import core_config
from cryptoguard.support.errors import warn
from cryptoguard.support.native import core

CRASH = "crash"
#: The columns that only a crash has, with their types.
COLUMNS = {
    "recovered": "Int64",
    "mean_lost_bytes": "float64",
    "max_lost_bytes": "Int64",
    "mean_wrong_bytes": "float64",
    "mean_checked_bytes": "float64",
    "mean_cycles_to_recover": "float64",
    "max_cycles_to_recover": "Int64",
    "claims_recovery": "boolean",
}
_MEANS = {
    "mean_lost_bytes": stat.crashLostBytes,
    "mean_wrong_bytes": stat.crashWrongBytes,
    "mean_checked_bytes": stat.crashCheckedBytes,
    "mean_cycles_to_recover": stat.crashRecoveryCycles,
}
_MAXIMA = {
    "max_lost_bytes": stat.maxCrashLostBytes,
    "max_cycles_to_recover": stat.maxCrashRecoveryCycles,
}
_SUMS = {
    "trials": stat.crashTrials,
    "detected": stat.attacksDetected,
    "missed": stat.attacksMissed,
    "recovered": stat.crashRecoveries,
}


def crashes(target: Target, trials: int, seed: int) -> pd.DataFrame:
    """One row. Its `detected` and `missed` are of the replays made while the power was off."""
    (clean,) = target.measure([{}])
    accesses = clean.figures["writebacks"] + clean.figures["fills"]
    counts: Counter[str] = Counter()
    runs = 0
    while accesses and counts["trials"] < trials and runs < MAX_RUNS:
        left = trials - counts["trials"]
        # No higher a rate than is needed, or the end of the program would see no cut.
        attack = {
            "attack": CRASH,
            "attack_trials": left,
            "attack_seed": seed_for(seed, CRASH, runs),
            "attack_rate": min(1, (left + (left**0.5 if runs else 0)) / accesses),
        }
        (result,) = target.attacked([attack], clean)
        counts.update({c: round(result.figures[name]) for c, name in (_SUMS | _MEANS).items()})
        counts |= Counter({c: round(result.figures[name]) for c, name in _MAXIMA.items()})
        runs += 1
    scored = counts["trials"]
    if scored < trials:
        warn(f"only {scored} of {trials} crashes were made: the program has too few accesses")
    row: dict[str, Any] = {
        "kind": CRASH,
        **{column: counts[column] for column in _SUMS},
        **{column: counts[column] / scored if scored else None for column in _MEANS},
        **{column: counts[column] if scored else None for column in _MAXIMA},
        "claims_recovery": core.recovers(core_config(target.point.platform, target.point.guard)),
        "runs": runs,
        **target.description(),
    }
    return pd.DataFrame([row]).astype(COLUMNS)
