"""Set our figures beside published ones."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.backends import choose_backend
from cryptoguard.execution.checks import limits_from
from cryptoguard.execution.planning import Planner
from cryptoguard.execution.store import locked
from cryptoguard.execution.threads import Threads
from cryptoguard.results.files import ATTACKS, RESULTS
from cryptoguard.results.folder import PAGE, Folder
from cryptoguard.settings import parse_settings
from cryptoguard.studies.bench import Bench, Work
from cryptoguard.studies.tools import EXTRA
from cryptoguard.support.errors import InputError
from cryptoguard.support.files import PathLike
from cryptoguard.support.names import match

#: Each is the function of its name in its own experiments.py.
STUDIES = ("baselines", "silicon", "rtl", "leakage", "boot", "offload")


def study(
    name: str,
    *,
    out: PathLike,
    workloads: PathLike | Sequence[PathLike] = (),
    settings: Mapping[str, Any] | None = None,
    backend: str | None = None,
    gem5: PathLike | None = None,
    jobs: int | None = None,
    parameters: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Write a study's results and report into `out`, and return its main table.

    Args:
        name: `"baselines"`, `"silicon"`, `"rtl"`, `"leakage"`, `"boot"` or `"offload"`.
        out: The folder for the results and the report.
        workloads: For baselines, rtl and boot: workloads to run in place of the study's own.
        settings: Changes to the platform that it runs on.
        backend: `"builtin"` or `"gem5"`. It is the first, unless `gem5` is given.
        gem5: The gem5 binary; by default, `$CRYPTOGUARD_GEM5`.
        jobs: How many runs go on at a time; by default, one for each of the host's cores.
        parameters: Changes to the experiment itself. The study's report lists them.
    """
    name = match("study", name, STUDIES)
    try:
        experiments = import_module(f"cryptoguard.studies.{name}.experiments")
    except ModuleNotFoundError as error:
        raise InputError(f"the {name} study needs {error.name}; {EXTRA}") from None
    named = [workloads] if isinstance(workloads, str | os.PathLike) else workloads
    bench = Bench(
        name,
        Planner(choose_backend(backend, gem5), limits_from(None, None)),
        Threads(jobs),
        Path(out).expanduser(),
        [str(each) for each in named],
        parse_settings(settings or {}),
        parameters or {},
    )
    work: Work = getattr(experiments, name)(bench)
    with locked(bench.directory):
        Folder(bench.directory).require_free([RESULTS, PAGE, ATTACKS])
        return work()
