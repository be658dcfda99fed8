"""Run the experiments of Zhang et al. 2021."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from cryptoguard.backends import choose_backend
from cryptoguard.execution.experiment import Experiment
from cryptoguard.execution.local import Threads
from cryptoguard.execution.planning import Planner, checked, limits_from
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
    """Write the reproduction into `out`, and return its sweep of four D-cache sizes.

    It runs the ten kernels, or the programs of a compiled MiBench tree.
    """
    host = choose_backend(backend, gem5)
    executor = Threads(jobs)
    found = Experiment(mibench=Path(mibench) if mibench else None).find_workloads()
    workloads = checked(host, found, [])
    planner = Planner(host, limits_from(None, None))
    return run_experiments(planner, executor, workloads, Path(out).expanduser())
