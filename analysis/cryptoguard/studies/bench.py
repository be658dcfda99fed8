"""Where a study runs, and what the user has asked to change in it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.execution.planning import Planner
from cryptoguard.execution.points import measure_points
from cryptoguard.execution.threads import Threads
from cryptoguard.programs.catalog import find_workload
from cryptoguard.programs.workload import Workload
from cryptoguard.reports.page import Section, write_page
from cryptoguard.reports.provenance import made_by
from cryptoguard.results.files import ATTACKS, RESULTS
from cryptoguard.results.folder import Folder
from cryptoguard.settings import Point
from cryptoguard.studies.parameters import Parameter, parameter_table, parse_parameters
from cryptoguard.support.errors import InputError, RunError

#: A study whose input has been checked. It runs under the directory's lock.
Work = Callable[[], pd.DataFrame]


@dataclass(frozen=True)
class Bench:
    name: str
    planner: Planner
    executor: Threads
    directory: Path
    workloads: Sequence[str]
    settings: Mapping[str, Any]
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def take(self, known: Mapping[str, Parameter]) -> dict[str, Any]:
        """The value of each of the study's parameters."""
        if self.parameters and not known:
            raise InputError(f"the {self.name} study has no parameters; --set changes its platform")
        return parse_parameters(self.parameters, known)

    def refuse_settings(self) -> None:
        if self.settings:
            raise InputError(f"the {self.name} study has no platform to set; see --param")

    def refuse_workloads(self) -> None:
        if self.workloads:
            raise InputError(f"the {self.name} study takes no workload")

    def one_workload(self, default: str) -> Workload:
        if len(self.workloads) > 1:
            raise InputError(f"the {self.name} study takes one workload")
        return find_workload(self.workloads[0] if self.workloads else default)

    def refuse(self, *keys: str) -> None:
        if taken := [key for key in keys if key in self.settings]:
            raise InputError(f"the {self.name} study chooses {taken[0]} itself")

    def measure(self, workloads: Sequence[Workload], points: Sequence[Point]) -> pd.DataFrame:
        """A row for each workload at each point. One that fails ends the study."""
        results, *_ = measure_points(
            self.planner, self.executor, workloads, points, self.directory, self.name
        )
        for row in results[results["status"] != "ok"].itertuples():
            raise RunError(
                str(row.status), f"{row.workload}, {row.scheme}: {row.message}; no report was made"
            )
        return results

    def publish(
        self,
        title: str,
        sections: Sequence[Section],
        tools: str,
        known: Mapping[str, Parameter],
        files: Mapping[str, bytes] | None = None,
    ) -> None:
        """Write the report of a study that has no rows, and set aside those of another.

        It ends with the tools that made it, and the values of the study's parameters.
        """
        for name in (RESULTS, ATTACKS):
            Folder(self.directory).write_rows(name, None)
        last = made_by(tools, parameter_table(known, self.take(known)))
        write_page(self.directory, title, [*sections, last], files)
