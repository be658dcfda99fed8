"""Run pairs, and with `sample=auto` run again those whose interval is too wide."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from cryptoguard.execution.planning import Planner, Run
from cryptoguard.results import sampling
from cryptoguard.results.cores import each_core
from cryptoguard.results.failures import failure_of
from cryptoguard.results.measurement import Measurement, stat
from cryptoguard.settings.definitions import AUTO, SHORTEST_PERIOD, WHOLE

#: A baseline, and a protected run.
Pair = tuple[Run, Run]
#: Gives the measurement of each run, by its key.
Measurer = Callable[[Sequence[Run]], Mapping[str, Measurement]]
#: A spread is itself an estimate, and one more pass costs more than spare windows.
_SPARE = 1.5


def _denser(pair: Pair, results: Mapping[str, Measurement]) -> int | str | None:
    """The value of `sample` to try next. It is a power of two, so that designs share a pass."""
    base, run = (results[each.key] for each in pair)
    if any(failure_of(pair[0].workload, each) for each in (base, run)):
        return None
    if not sampling.is_sampled(run.figures):
        return None
    if (factor := sampling.shortfall(base.figures, run.figures, bool(pair[0].workload.mix))) <= 1:
        return None
    mean = run.figures[stat.instructions] / pair[0].machine.platform["cores"]
    counts = [count for _, count in each_core(run.figures)] or [mean]
    period = min(counts) / max(run.figures[stat.samples], 1) / (_SPARE * factor)
    if isinstance(tried := pair[0].machine.platform["sample"], int):
        period = min(period, tried / 2)
    power = 2 ** math.floor(math.log2(max(period, 1)))
    return int(power) if power >= SHORTEST_PERIOD else WHOLE


def measure_pairs(
    planner: Planner, pairs: Iterable[Pair], measure: Measurer
) -> tuple[dict[str, Pair], dict[str, Measurement]]:
    """The pair that stands for each, by the key of its protected run; and all measurements."""

    def with_sample(run: Run, sample: int | str) -> Run:
        platform = {**run.machine.platform, "sample": sample}
        return planner.run(run.workload, replace(run.machine, platform=platform))

    final = {pair[1].key: pair for pair in pairs}
    results = dict(measure([run for pair in final.values() for run in pair]))
    keys = [key for key, pair in final.items() if pair[0].machine.platform["sample"] == AUTO]
    while again := {key: value for key in keys if (value := _denser(final[key], results))}:
        for key, sample in again.items():
            final[key] = with_sample(final[key][0], sample), with_sample(final[key][1], sample)
        results |= measure([run for key in again for run in final[key] if run.key not in results])
    return final, results
