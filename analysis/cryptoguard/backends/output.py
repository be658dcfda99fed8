"""What a run's programs printed and wrote."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cryptoguard.backends.base import Batch
from cryptoguard.backends.processes import Stop, tail
from cryptoguard.programs.staging import MAX_PRINTED_BYTES, Stage
from cryptoguard.programs.symbols import with_names
from cryptoguard.results.measurement import Measurement, log_name
from cryptoguard.support.errors import DEADLOCK, RunError
from cryptoguard.support.files import replacing
from cryptoguard.support.values import show_size


def watching(stages: Iterable[Stage], should_stop: Stop) -> Stop:
    return lambda: should_stop() or any(stage.printed_too_much() for stage in stages)


def _save_stdout(stages: Iterable[Stage], destination: Path) -> None:
    with replacing(destination) as partial, partial.open("wb") as out:
        for stage in stages:
            with stage.stdout.open("rb") as part:
                shutil.copyfileobj(part, out)


def add_output(results: Sequence[Measurement], batch: Batch, stages: Mapping[int, Stage]) -> None:
    """Give the runs of one execution the digest and the logs of its programs, listed by core."""
    programs, platform = stages.values(), batch.machines[0].platform
    if any(stage.printed_too_much() for stage in programs):
        limit = show_size(MAX_PRINTED_BYTES)
        raise RunError("output-limit", f"the program printed more than {limit}, which is the limit")
    for destination in filter(None, (machine.stdout for machine in batch.machines)):
        _save_stdout(programs, destination)
    good = [each for each in results if each.ended_as(batch.workload.expected_exits)]
    early = any(each.stopped_early for each in good)
    # When the last core has counted enough, the others are wherever they are.
    if good and (platform["cores"] == 1 or not (early or platform["loop"])):
        digest = "".join(stage.output_digest(whole=not early) for stage in programs)
        for result in good:
            result.output = digest
    for result in results:
        if result.status == DEADLOCK and not batch.workload.mix:
            result.message = with_names(result.message, batch.workload.program)
    for core, stage in stages.items():
        logs = {log_name(each, core): tail(getattr(stage, each)) for each in ("stdout", "stderr")}
        notices, ending = stage.noticed(), stage.ending.read_text()
        for result in results:
            result.logs |= logs
            result.notices += notices
            result.ending = ending
