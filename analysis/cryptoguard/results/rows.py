"""Make a result row from a baseline and a protected run. columns.py says what a row holds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from cryptoguard.programs.mixes import fitted
from cryptoguard.programs.workload import PROGRAM_NAME, Workload
from cryptoguard.results import chip_figures, energy, sampling
from cryptoguard.results.columns import (
    CAUSES,
    COLUMNS,
    COUNTS,
    FORMAT_VERSION,
    METADATA,
    OF_A_MEMORY,
    kinds_among,
    settings_among,
)
from cryptoguard.results.cores import performance
from cryptoguard.results.explanations import explanations
from cryptoguard.results.failures import (
    PRINTING_SLACK,
    WORK_TOLERANCE,
    failure_of,
    failure_of_pair,
    has_work,
)
from cryptoguard.results.measurement import OF_AN_OUTER_CACHE, Measurement, stat
from cryptoguard.results.timing import SAMPLED, timing_of
from cryptoguard.settings import Point
from cryptoguard.settings.definitions import WHOLE
from cryptoguard.support.scheme_libraries import scheme_sha256

if TYPE_CHECKING:
    import pandas as pd


class Simulator(Protocol):
    """What a row records of its back end."""

    name: str

    def description(self) -> str: ...


def _hit_pct(misses: float, accesses: float) -> float | None:
    return 100 * (1 - misses / accesses) if accesses else None


def _causes(
    point: Point, base: Mapping[str, float], guarded: Mapping[str, float]
) -> dict[str, int]:
    """Only where the core stalls for every fill is a fill's delay the program's."""
    one_at_a_time = (point["cpu"], point["cores"], point["mshrs"]) == ("timing", 1, 1)
    if not one_at_a_time or sampling.is_sampled(base):
        return {}
    if point["l2.prefetcher"] != "none" or stat.readCycles not in base:
        return {}
    if not point["dcache.size"] or point["dcache.write"] == "through":
        return {}  # The core then waits for its stores too.
    causes = {column: guarded[name] for column, name in CAUSES.items()}
    # The line itself takes as long as ever, so any more time on it was spent in memory's queue.
    causes["added_waiting_cycles"] += guarded[stat.lineCycles] - base[stat.readCycles]
    # The core waits for some of a trace's writes.
    causes["added_waiting_cycles"] += guarded.get(stat.writeCycles, 0) - base.get(
        stat.writeCycles, 0
    )
    if not chip_figures.is_timed(base):
        return {column: round(cycles) for column, cycles in causes.items()}
    # The guard also counts the fills of an idle core, and knows nothing of further instructions.
    added, counted = round(guarded[stat.cycles]) - round(base[stat.cycles]), sum(causes.values())
    share = added / counted if counted > added > 0 else 1
    whole = {column: round(share * cycles) for column, cycles in causes.items()}
    whole["added_waiting_cycles"] += added - sum(whole.values())
    return whole


def _of_the_caches(run: Mapping[str, float]) -> dict[str, Any]:
    """Those of a board of the user's are not known."""
    if stat.icacheAccesses not in run:
        return {}
    return {
        "threaded": int(run.get(stat.threaded, 0)),
        "icache_hit_pct": _hit_pct(run[stat.icacheMisses], run[stat.icacheAccesses]),
        "dcache_read_hit_pct": _hit_pct(run[stat.dcacheReadMisses], run[stat.dcacheReads]),
        "dcache_write_hit_pct": _hit_pct(run[stat.dcacheWriteMisses], run[stat.dcacheWrites]),
        **{
            f"{cache}_hit_pct": _hit_pct(run[misses], run[accesses])
            for cache, (accesses, misses) in OF_AN_OUTER_CACHE.items()
            if accesses in run
        },
    }


def _figures(
    workload: Workload, point: Point, base: Mapping[str, float], run: Mapping[str, float]
) -> dict[str, Any]:
    lookups = run[stat.metadataHits] + run[stat.metadataMisses]
    return {
        "baseline_cycles": round(base[stat.cycles]),
        "protected_cycles": round(run[stat.cycles]),
        "overhead_pct": 100 * (run[stat.cycles] / base[stat.cycles] - 1),
        **performance(workload, point, base, run),
        **_of_the_caches(run),
        "metadata_hit_pct": _hit_pct(run[stat.metadataMisses], lookups),
        "engine_energy_nj": energy.engine_nj(point, run),
        **{column: round(run[name]) for column, name in COUNTS.items() if name in run},
        **{total: round(sum(run[n] for n in parts.values())) for total, parts in METADATA.items()},
        **_causes(point, base, run),
        **explanations(point, base, run),
    }


def at_work(
    base: Measurement, guarded: Measurement
) -> tuple[Mapping[str, float], Mapping[str, float], float]:
    """The figures that can be compared, as chip_figures.comparable gives them."""
    slack = WORK_TOLERANCE * base.figures.get(stat.instructions, 0)
    slack -= WORK_TOLERANCE * base.figures.get(stat.idleInstructions, 0)
    slack = slack if base.stopped_early else max(slack, PRINTING_SLACK)
    return chip_figures.comparable(base.figures, guarded.figures, slack)


def _measured(
    workload: Workload, point: Point, base: Measurement, guarded: Measurement
) -> dict[str, Any]:
    before, after, factor = at_work(base, guarded)
    columns = _figures(workload, point, before, after)
    if point["sample"] != WHOLE:
        share = columns["normalized_performance"]
        columns |= sampling.interval_columns(before, after, share, bool(workload.mix))
    if columns.get("threaded"):
        columns["protected_instructions"] = round(after[stat.instructions])
    if "chip" not in point.platform:
        return columns
    engine = columns["engine_energy_nj"]
    return {
        **columns,
        **{name: round(count) for name, count in before.items() if name.startswith(OF_A_MEMORY)},
        **chip_figures.loads(base.figures, guarded.figures, factor),
        **chip_figures.worst_cases(base.figures, guarded.figures),
        "protected_instructions": round(after[stat.instructions] / factor),
        "baseline_energy_nj": energy.chip_nj(point, before),
        "protected_energy_nj": None if engine is None else energy.chip_nj(point, after) + engine,
        **{
            column: round(run.figures[stat.dmaUnderruns])
            for column, run in (("baseline_dma_underruns", base), ("dma_underruns", guarded))
            if stat.dmaUnderruns in run.figures
        },
    }


def _ending(point: Point, run: Measurement) -> str:
    if "chip" not in point.platform:
        return ""
    if run.status != "ok":
        return run.status
    if run.stopped_early:
        return "stopped by measure"
    return run.ending + f", with status {run.exit_status}" * bool(run.exit_status)


def make_row(
    backend: Simulator,
    workload: Workload,
    point: Point,
    base: Measurement,
    guarded: Measurement,
    unequal_work: float | None = None,
) -> dict[str, Any]:
    """`unequal_work` is the share by which the runs' work may differ, if not the usual one."""
    point = fitted(point, workload)
    kinds = [part.trace for part in workload.parts if part.trace]
    models = (kind.model(point, backend.name) for kind in kinds)
    sources = (scheme_sha256(each.guard["scheme"]) for each in (*point.others, point))
    failure = failure_of_pair(workload, point, base, guarded, unequal_work)
    status, message = failure or ("ok", "")
    # That a guard has made firmware miss its deadline is the answer, so its figures are kept.
    is_answer = chip_figures.is_timed(guarded.figures) and not failure_of(workload, base)
    has_figures = not failure or (is_answer and has_work(base, guarded))
    caches = workload.recorded_caches if workload.is_of_misses else point.settings
    return {
        "workload": workload.name,
        "backend": backend.name,
        "status": status,
        "message": message,
        "scheme": point["guard.scheme"],
        "engine": point.engine.name,
        "dcache_bytes": caches.get("dcache.size"),
        "icache_bytes": caches.get("icache.size"),
        "line_bytes": point["line"],
        **{name: "" for name in COLUMNS if name.endswith("_percentiles")},
        **(_measured(workload, point, base, guarded) if has_figures else {}),
        **point.storage,
        "config": "",
        **point.settings,
        "program_sha256": workload.hashes[PROGRAM_NAME],
        "scheme_sha256": "+".join(filter(None, sources)),
        "compiler": workload.compiler,
        "trace_format": "+".join(dict.fromkeys(kind.format for kind in kinds)),
        "trace_model": ". In another, ".join(dict.fromkeys(models)),
        "timing": SAMPLED
        if sampling.is_sampled(guarded.figures)
        else timing_of(backend.name, point.settings, bool(kinds)),
        "notices": "; ".join(dict.fromkeys([*base.notices, *guarded.notices])),
        "baseline_ending": _ending(point, base),
        "ending": _ending(point, guarded),
        "simulator": backend.description(),
        "format_version": FORMAT_VERSION,
    }


def _with_blanks(row: Mapping[str, Any], settings: Iterable[str]) -> dict[str, Any]:
    """Empty text, since pandas would leave a missing value's row out of every group."""
    return {**row, **{key: "" for key in settings if row.get(key) is None}}


def make_record(row: Mapping[str, Any]) -> dict[str, Any]:
    """What a frame would hold of one row, with None for a gap."""
    kinds = kinds_among(row)
    filled = _with_blanks(row, settings_among(kinds))
    return {
        name: float(value)
        if (value := filled.get(name)) is not None and kind == "float64"
        else value
        for name, kind in kinds.items()
    }


def make_frame(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    # Here, since importing it takes longer than a short run.
    import pandas as pd

    listed = list(rows)
    kinds = kinds_among(dict.fromkeys(name for row in listed for name in row))
    settings = settings_among(kinds)
    filled = [_with_blanks(row, settings) for row in listed]

    def column(name: str, kind: str) -> Any:
        cells = [row.get(name) for row in filled]
        return cells if kind == "object" else pd.array(cells, kind)  # type: ignore[call-overload]

    return pd.DataFrame({name: column(name, kind) for name, kind in kinds.items()})
