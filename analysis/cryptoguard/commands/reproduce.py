"""Run the experiments of Zhang et al. 2021."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from cryptoguard.backends import choose_backend
from cryptoguard.execution.checks import checked, limits_from
from cryptoguard.execution.experiment import Experiment
from cryptoguard.execution.planning import Planner
from cryptoguard.execution.threads import Threads
from cryptoguard.studies.zhang2021.experiments import run_experiments
from cryptoguard.support.files import PathLike


def reproduce(
    out: PathLike,
    *,
    mibench: PathLike | None = None,
    backend: str | None = None,
    gem5: PathLike | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Run the experiments of Zhang et al. 2021, and return their sweep of four D-cache sizes.

    Args:
        out: The folder for the results and the report.
        mibench: A compiled MiBench tree, whose programs run in place of the ten kernels.
        backend: `"builtin"` or `"gem5"`. It is the first, unless `gem5` is given.
        gem5: The gem5 binary; by default, `$CRYPTOGUARD_GEM5`.
        jobs: How many runs go on at a time; by default, one for each of the host's cores.
    """
    host = choose_backend(backend, gem5)
    executor = Threads(jobs)
    found = Experiment(mibench=Path(mibench) if mibench else None).find_workloads()
    workloads = checked(host, found, [])
    planner = Planner(host, limits_from(None, None))
    return run_experiments(planner, executor, workloads, Path(out).expanduser())
