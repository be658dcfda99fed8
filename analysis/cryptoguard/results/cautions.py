"""What in a set of results could mislead whoever reads only its overheads."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cryptoguard.results import summary
from cryptoguard.results.designs import engine_count, reuses_pads
from cryptoguard.results.intervals import LAYOUT, has_layouts
from cryptoguard.results.timing import ESTIMATE
from cryptoguard.settings import chip, declared, show
from cryptoguard.support import values
from cryptoguard.support.native import core

BUSY_SHARE: float = core.BUSY_SHARE
#: Misses in 1,000 instructions, and a share of all misses.
_FEW_MISSES, _MUCH_CODE = 0.1, 0.25
ENOUGH_LAYOUTS, _SKEWED = 30, 1.2


def _where(rows: pd.DataFrame, results: pd.DataFrame) -> str:
    names = list(dict.fromkeys(rows["workload"]))
    listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return listed if len(results) == 1 else f"{len(rows)} of {len(results)} rows ({listed})"


def _idle_axes(good: pd.DataFrame) -> Iterator[str]:
    axes = summary.axes_of(good)
    for key in axes:
        others = ["workload", "layout", *(each for each in axes if each != key)]
        alike = good.groupby(others, sort=False)
        cycles = alike[["baseline_cycles", "protected_cycles"]].nunique()
        if len(cycles) < len(good) and (cycles == 1).all(axis=None):
            unused = not any(declared.is_used(key, each) for each in set(good["scheme"]))
            yield f"{key} changes no cycle count" + (": no swept scheme uses it" * unused)


def _busy_share(good: pd.DataFrame) -> pd.Series[float]:
    def hertz(column: str) -> pd.Series[float]:
        return good[column].map({each: float(values.hertz(each)) for each in set(good[column])})

    engines = pd.Series(map(engine_count, good.to_dict("records")), good.index)
    busy = good["engine_busy_cycles"] * hertz("clock") / hertz("guard.clock")
    return busy / engines.astype(float) / summary.guarded_cycles(good)


def _traces(good: pd.DataFrame, results: pd.DataFrame) -> Iterator[str]:
    for model, rows in good[good["trace_model"] != ""].groupby("trace_model", sort=False):
        yield f"in {_where(rows, results)}, {model}"


def _notices(good: pd.DataFrame, results: pd.DataFrame) -> Iterator[str]:
    for text, rows in good[good["notices"] != ""].groupby("notices", sort=False):
        is_firmware = chip.parts(summary.first_of(rows), "memories")
        about = "" if is_firmware else "a system call was not as on Linux: "
        yield f"in {_where(rows, results)}, {about}{text}"


def _rewritten(good: pd.DataFrame, results: pd.DataFrame) -> Iterator[str]:
    for scheme, rows in good[reuses_pads(good)].groupby("scheme", sort=False):
        memories = chip.parts(summary.first_of(rows), "memories")
        fixed = "+".join(m["name"] for m in memories if m["read_only"] and m["protected"])
        yield (
            f"{scheme} is safe only for read-only memory, and in {_where(rows, results)} it "
            "protects memory that is written, so its key stream repeats; "
            + (f"set guard.ranges={fixed}" if fixed else "narrow guard.ranges")
            + ", or choose another scheme"
        )


def _leaves_code_uncharged(good: pd.DataFrame) -> pd.Series[bool]:
    misses = good["llc_mpki"] * good["instructions"] / 1000
    fetches = misses - good["dcache_fills"]
    many = (fetches > _MUCH_CODE * misses) & (fetches > good["instructions"] / 1000)
    uncharged = (good["guard.protect"] == "data") & (good["engine"] != "none")
    return uncharged & (many | (good["icache.size"] == 0))


def _hardly_uses_memory(good: pd.DataFrame) -> pd.Series[bool]:
    writes = 1000 * good["dcache_writebacks"] / good["instructions"]
    # A trace of misses may hold nothing but writes.
    return (good["llc_mpki"] < _FEW_MISSES) & (
        (writes < _FEW_MISSES) | good["dcache_reads"].notna()
    )


def _layouts(good: pd.DataFrame) -> Iterator[str]:
    """Student's interval is too narrow for a mean that a few rare layouts pull up."""
    if not has_layouts(good):
        return
    if (count := good[LAYOUT].nunique()) < ENOUGH_LAYOUTS:
        yield (
            f"{count} layouts may miss a rare and costly one, and an interval is then too narrow; "
            f"read it with the range of the runs, or use {ENOUGH_LAYOUTS} layouts or more"
        )
    axes = summary.axes_of(good)
    spread = good.groupby(["workload", *axes], sort=False, as_index=False)["overhead_pct"]
    figures = spread.agg(["skew", "min", "max"])
    skewed = figures[figures["skew"].abs() > _SKEWED].drop_duplicates("workload")
    for row in skewed.head(3).to_dict("records"):
        point = "".join(f", {key}={show(key, row[key])}" for key in axes)
        yield (
            f"a few layouts of {row['workload']}{point} lie far from the rest, so its interval may "
            f"be too narrow; its runs range from {row['min']:.2f} to {row['max']:.2f}%"
        )


def _ended_early(good: pd.DataFrame) -> pd.Series[bool]:
    counts = good.filter(regex=r"^(core\d+\.)?instructions$").min(axis=1)
    return counts < pd.to_numeric(good["measure"])


def _mixed_timing(good: pd.DataFrame, results: pd.DataFrame) -> Iterator[str]:
    estimated = good[good["timing"] == ESTIMATE]
    if 0 < len(estimated) < len(good):
        yield (
            f"timing is an estimate in {_where(estimated, results)} and exact in the rest, so a "
            "small difference between the two kinds may be the estimate's error"
        )


def cautions(results: pd.DataFrame) -> list[str]:
    good = summary.usable(results)
    if good.empty:
        return []
    untouched = (good["engine"] != "none") & (good["engine_busy_cycles"] == 0)
    kinds = {
        "no timed access reached protected memory in {}; see guard.ranges": untouched,
        "memory is hardly used in {}: the last cache misses less than once in 10,000 "
        "instructions, so no scheme can cost much": ~untouched & _hardly_uses_memory(good),
        "over a quarter of the reads from memory in {} fetch instructions, which are not charged; "
        "guard.protect=all protects them too": _leaves_code_uncharged(good),
        "fewer instructions were counted in {} than measure asks for, since the workload ended; "
        "loop=true starts it again": _ended_early(good),
        "the overhead is negative in {}: the guard has moved some accesses to a better time, "
        "so read it as noise and not as a gain": good["overhead_pct"] < 0,
        f"the engine is the limit in {{}}: it is busy for over {BUSY_SHARE:.0%} of the run, "
        "so the figure is mostly that of its issue interval": _busy_share(good) > BUSY_SHARE,
    }
    chosen = {text: good[mask.fillna(False)] for text, mask in kinds.items()}
    return [
        *_traces(good, results),
        *_notices(good, results),
        *_rewritten(good, results),
        *_mixed_timing(good, results),
        *_idle_axes(good),
        *_layouts(good),
        *(text.format(_where(rows, results)) for text, rows in chosen.items() if len(rows)),
    ]
