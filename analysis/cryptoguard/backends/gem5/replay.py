"""Play a trace's misses in gem5, through the guard and onto its memory."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from cryptoguard.backends import base, feeding
from cryptoguard.backends.base import Batch
from cryptoguard.backends.gem5 import outcome
from cryptoguard.backends.gem5.stats import read_dumps
from cryptoguard.programs import traces
from cryptoguard.results.measurement import Measurement
from cryptoguard.settings.keys import OUTER_CACHES

#: Assumed for an out-of-order core, as Ramulator does.
_WIDTH = 4

Simulate = Callable[[str, Mapping[str, Any], Path, Path, Callable[[], bool]], bool]


def _player(platform: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters of a TracePlayer."""
    player = {"mshrs": platform["mshrs"], "blocking": not traces.overlaps(platform)}
    if platform["cpu"] != "o3":
        return player
    # Each cache looks the line up on its way down, and takes two cycles on its way back.
    lookups = [1, *(platform[f"{c}.latency"] for c in OUTER_CACHES if platform[f"{c}.size"])]
    return player | {"width": _WIDTH, "cache_cycles": sum(lookups) + 2 * len(lookups)}


def _read(outdir: Path, batch: Batch, recorded: Measurement) -> Measurement:
    end = outcome.ending(outdir)
    if end.get("cause") != "trace over":
        return outcome.halt(end.get("cause", "")) or outcome.crash(outdir, "gem5 did not finish")
    timed: Counter[str] = Counter()
    for dump in read_dumps(outdir / "stats.txt"):
        timed.update(outcome.memory_figures(dump, batch.machines[0]))
    counts = {name: value for name, value in recorded.figures.items() if name != "readCycles"}
    return Measurement("ok", figures={**counts, **timed})


def replay(simulate: Simulate, batch: Batch, should_stop: Callable[[], bool]) -> Measurement:
    """The built-in back end reads the trace, and passes it through the caches if it needs them."""
    (machine,) = batch.machines
    with tempfile.TemporaryDirectory(prefix="cryptoguard-") as scratch:
        outdir = Path(scratch)
        with (outdir / "misses").open("w", encoding="ascii") as file:
            recorded = feeding.record(batch, should_stop, file.write)
        if recorded.status != "ok":
            return recorded
        job = {
            "platform": machine.platform,
            "guard": machine.guard,
            "player": {**_player(machine.platform), "path": "misses"},
            "dump": machine.dump and str(machine.dump),
        }
        ended = simulate("replay_job.py", job, outdir, outdir, should_stop)
        result = _read(outdir, batch, recorded) if ended else Measurement("stopped")
        result.logs = {name: base.tail(outdir / name) for name in outcome.LOGS}
        return result
