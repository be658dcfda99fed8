"""Play the misses of a trace on each core in gem5, through the guard and onto its memory."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cryptoguard.backends import processes
from cryptoguard.backends.base import Batch
from cryptoguard.backends.builtin import batched, workloads
from cryptoguard.backends.gem5 import outcome
from cryptoguard.backends.gem5.memories import memory_figures
from cryptoguard.backends.gem5.stats import read_dumps
from cryptoguard.programs import traces
from cryptoguard.programs.workload import Workload
from cryptoguard.results.measurement import Measurement, combined, core_figures, stat
from cryptoguard.settings import Point
from cryptoguard.settings.definitions import OUTER_CACHES
from cryptoguard.support.errors import InputError
from cryptoguard.support.scratch import scratch_folder

Platform = Mapping[str, Any]
Simulate = Callable[[str, Mapping[str, Any], Path, Path, Callable[[], bool]], bool]


def check(point: Point, workload: Workload) -> None:
    if not all(part.trace for part in workload.parts):
        raise InputError(
            f"{workload.name}: gem5 cannot mix programs with traces; use the built-in back end"
        )
    if point["cpu"] == "minor":
        raise InputError(f"{workload.name}: a trace plays with cpu=timing or cpu=o3")
    workloads.check_trace(point, workload)
    batched.check(point, workload, recording=True)
    if point["l2.prefetcher"] != "none" and not workload.is_of_misses:
        raise InputError(
            f"{workload.name}: a trace reaches gem5 without the instruction addresses that "
            "l2.prefetcher needs; set l2.prefetcher=none, or use the built-in back end"
        )


def _player(platform: Platform) -> dict[str, Any]:
    """The parameters of a TracePlayer, for a trace that has passed that platform's caches."""
    player = {
        "mshrs": platform["mshrs"],
        "blocking": not traces.overlaps(platform),
        "fast_forward": platform["skip"] + platform["fast_forward"],
    }
    if platform["cpu"] != "o3":
        return player
    # Each cache looks the line up on its way down, and takes two cycles on its way back.
    lookups = [1, *(platform[f"{c}.latency"] for c in OUTER_CACHES if platform[f"{c}.size"])]
    return player | {
        "width": platform["cpu.width"],
        "window": platform["cpu.window"],
        "load_queue": platform["load_queue"],
        "store_queue": platform["store_queue"],
        "cache_cycles": sum(lookups) + 2 * len(lookups),
    }


def _plays_on(recorded: Measurement, platform: Platform) -> bool:
    """Whether a trace goes on past its region, for the sake of the other cores."""
    return recorded.stopped_early or bool(platform["loop"])


def _read(outdir: Path, batch: Batch, recorded: Sequence[Measurement]) -> Measurement:
    end = outcome.ending(outdir)
    if end.get("cause") != "trace over":
        return outcome.halt(end.get("cause", "")) or outcome.crash(outdir, "gem5 did not finish")
    (machine,) = batch.machines
    parts = []
    for dump, counting in zip(read_dumps(outdir / "stats.txt"), end["dumps"], strict=False):
        parts.append(memory_figures(dump, machine))
        if end["shares_caches"]:
            players = "|".join(map(str, counting))
            parts.append(outcome.outer_figures(dump, machine, rf"player0*({players})"))
    timed, counts = combined(parts), combined([each.figures for each in recorded])
    del counts[stat.readCycles], counts[stat.writeCycles]
    counts.pop(stat.busyOf(machine.platform["memories"][0]["name"]), None)
    figures = counts | timed
    if len(recorded) > 1:
        instructions = [each.figures[stat.instructions] for each in recorded]
        figures |= core_figures(
            list(zip(end["cycles"], instructions, strict=True)), timed[stat.cycles]
        )
        # A player counts no instructions, so one that plays on is taken to keep its pace.
        figures[stat.sharedInstructions] = sum(
            count
            * (timed[stat.cycles] / max(1, cycles) if _plays_on(each, machine.platform) else 1)
            for each, count, cycles in zip(recorded, instructions, end["cycles"], strict=True)
        )
    return Measurement("ok", figures=figures)


def replay(simulate: Simulate, batch: Batch, should_stop: Callable[[], bool]) -> Measurement:
    """The built-in back end reads each trace, and passes it through that core's own caches."""
    (machine,) = batch.machines
    parts = batch.workload.on_cores(machine.platform["cores"])
    has_outer = any(machine.platform[f"{cache}.size"] for cache in OUTER_CACHES)
    only_l1s = {**machine.platform, **{f"{cache}.size": 0 for cache in OUTER_CACHES}}
    with scratch_folder() as outdir:
        recorded, players, cached = [], [], []
        for core, part in enumerate(parts):
            # The caches that several cores share must be gem5's.
            cached.append(has_outer and len(parts) > 1 and not part.is_of_misses)
            platform = only_l1s if cached[-1] else machine.platform
            with (outdir / f"misses{core}").open("w", encoding="ascii") as file:
                own = batch.alone(part, platform)
                result = batched.record(own, should_stop, file.write, core=core, cores=len(parts))
            if result.status != "ok":
                result.message = f"core {core}, {part.name}: " * (len(parts) > 1) + result.message
                return result
            recorded.append(result)
            again = len(parts) > 1 and _plays_on(result, platform)
            player = {"path": f"misses{core}", "core": core, "again": again}
            players.append(_player(platform) | player)
        job = {
            "platform": machine.platform,
            "guard": machine.guard,
            "players": players,
            "cached": cached,
            "dump": machine.dump and str(machine.dump),
        }
        ended = simulate("replay_job.py", job, outdir, outdir, should_stop)
        result = _read(outdir, batch, recorded) if ended else Measurement("stopped")
        result.logs = {name: processes.tail(outdir / name) for name in outcome.LOGS}
        return result
