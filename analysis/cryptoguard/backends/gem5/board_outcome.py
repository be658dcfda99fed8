"""Turn what the user's own gem5 script left behind into a measurement."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from cryptoguard.backends.base import Limits, Machine
from cryptoguard.backends.gem5 import outcome
from cryptoguard.backends.gem5.stats import Dump, read_dumps
from cryptoguard.backends.gem5.summary import summarise
from cryptoguard.results.measurement import Measurement
from cryptoguard.support.errors import InputError


def _figures(stats: Dump, guard: str, machine: Machine) -> dict[str, float]:
    summary = summarise(stats)
    work = {"instructions": summary.instructions, "traffic": summary.traffic}
    if not any(work.values()):
        raise InputError("they count no instructions or traffic to tell the run's work by")
    ours = {name.removeprefix(guard): name for name in stats.values if name.startswith(guard)}
    return {
        **{name: stats.number(full) for name, full in ours.items() if name.isidentifier()},
        **{name: amount for name, amount in work.items() if amount},
        "cycles": stats.positive("simTicks") / machine.platform["cycle_ticks"],
    }


def read(outdir: Path, machine: Machine, limits: Limits) -> Measurement:
    end = outcome.ending(outdir)
    if "error" in end:
        return Measurement("error", end["error"])
    if halted := outcome.halt(end.get("cause", "")):
        return halted
    if end.get("over_the_limit"):
        return outcome.over_the_limit(limits)
    if not end.get("finished"):
        return outcome.crash(outdir, "the script did not finish")
    if aborted := outcome.abort(outdir):
        return aborted
    try:
        dumps = read_dumps(outdir / "stats.txt")
        figures: Counter[str] = Counter()
        for index in end["dumps"]:
            figures.update(_figures(dumps[index], end["guard"] + ".", machine))
    except InputError as error:
        return outcome.crash(outdir, f"gem5's statistics are unusable ({error})")
    return Measurement("ok", exit_status=end["code"], figures=dict(figures))
