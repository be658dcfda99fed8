"""For each machine, fit the engine's latency to one measurement, and predict the others."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from cryptoguard.backends.base import REGION_KEYS
from cryptoguard.execution.checks import checked
from cryptoguard.programs.workload import Workload
from cryptoguard.results.files import ATTACKS, RESULTS
from cryptoguard.results.folder import Folder
from cryptoguard.settings import Point, resolve
from cryptoguard.settings.platforms import over
from cryptoguard.studies.bench import Bench, Work
from cryptoguard.studies.silicon import models, report
from cryptoguard.studies.silicon.models import Model
from cryptoguard.studies.silicon.published import Measured
from cryptoguard.studies.silicon.report import Prediction, Simulated
from cryptoguard.support import values
from cryptoguard.support.errors import InputError, RunError

_TRIAL_NS = 10
#: A fit ends when it is within this share of the measurement, or after so many corrections.
_CLOSE_ENOUGH, _CORRECTIONS = 0.02, 4


class _Trials:
    """The runs that stand for one machine. Making it checks that they can run."""

    def __init__(self, bench: Bench, model: Model) -> None:
        self.bench, self.model = bench, model
        self.platform = over(model.platform, dict(bench.settings))
        self.first = resolve({"guard.latency": f"{_TRIAL_NS}ns", **self.platform})
        self.workloads: dict[Measured, list[Workload]] = {
            each: checked(bench.planner.backend, model.workloads(each), [self.first])
            for each in model.machine.measurements
        }

    def _run(self, measured: Sequence[Measured], point: Point) -> pd.DataFrame:
        return self.bench.measure([w for each in measured for w in self.workloads[each]], [point])

    def _steps(self, results: pd.DataFrame, point: Point) -> list[Simulated]:
        cycles = results[["baseline_cycles", "protected_cycles"]].to_numpy(float)
        if not self.model.warms:
            cycles = cycles[1::2] - cycles[::2]
        if (cycles <= 0).any():
            raise RunError("error", "a longer run took no longer, so no step can be timed")
        nanoseconds = cycles / self.model.steps * 1e9 / float(values.hertz(point["clock"]))
        return [Simulated(*each) for each in nanoseconds]

    def _added_ns(self, measured: Measured, point: Point) -> float:
        (step,) = self._steps(self._run([measured], point), point)
        return step.protected_ns - step.plain_ns

    def _fitted(self) -> Point:
        """What a read gains is nearly in proportion to the latency, so a few trials suffice."""
        measured = self.model.machine.measurements[0]
        wanted, point = measured.median_cost, self.first
        for _ in range(_CORRECTIONS):
            added = self._added_ns(measured, point)
            if added < _TRIAL_NS / 100:
                raise InputError(
                    f"on this platform the engine hardly delays a read of the "
                    f"{self.model.machine.name}, so no latency can be fitted; set guard.latency"
                )
            if abs(added / wanted - 1) < _CLOSE_ENOUGH:
                break
            cycles = round(int(point.guard["latency"]) * wanted / added)
            point = resolve({**self.platform, "guard.latency": max(1, cycles)})
        return point

    def predict(self) -> Prediction:
        is_fitted = "guard.latency" not in self.bench.settings
        point = self._fitted() if is_fitted else self.first
        results = self._run(self.model.machine.measurements, point)
        return Prediction(self.model, point, is_fitted, results, self._steps(results, point))


def silicon(bench: Bench) -> Work:
    bench.take({})
    # It times whole runs of its own lengths, and subtracts one from another.
    bench.refuse("guard.scheme", *REGION_KEYS, "region")
    if bench.workloads:
        raise InputError("the silicon study runs what was measured, and takes no workload")
    trials = [_Trials(bench, model) for model in models.MODELS]

    def work() -> pd.DataFrame:
        predictions = [each.predict() for each in trials]
        results = pd.concat([each.results for each in predictions], ignore_index=True)
        folder = Folder(bench.directory)
        folder.write_rows(RESULTS, results)
        folder.write_rows(ATTACKS, None)
        return report.write_report(bench.directory, results, predictions)

    return work
