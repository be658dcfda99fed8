"""Where a study runs, and what the user has asked to change in it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.execution.local import Executor
from cryptoguard.execution.planning import Planner
from cryptoguard.execution.points import measure_points
from cryptoguard.programs.manifest import Workload
from cryptoguard.settings import Point
from cryptoguard.support.errors import InputError, RunError

#: A study whose input has been checked. It runs under the directory's lock.
Work = Callable[[], pd.DataFrame]


@dataclass(frozen=True)
class Bench:
    name: str
    planner: Planner
    executor: Executor
    directory: Path
    workloads: Sequence[str]
    settings: Mapping[str, Any]

    def refuse(self, *keys: str) -> None:
        if taken := [key for key in keys if key in self.settings]:
            raise InputError(f"the {self.name} study chooses {taken[0]} itself")

    def measure(self, workloads: Sequence[Workload], points: Sequence[Point]) -> pd.DataFrame:
        """A row for each workload at each point. One that fails ends the study."""
        results = measure_points(
            self.planner, self.executor, workloads, points, self.directory, self.name
        )
        for row in results[results["status"] != "ok"].itertuples():
            raise RunError(
                str(row.status), f"{row.workload}, {row.scheme}: {row.message}; no report was made"
            )
        return results
