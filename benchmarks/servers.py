"""Set the server's model beside a measured machine, beside two papers, and beside gem5.

`curve` measures the time of a dependent read on `cloud`, as the Mess benchmark does: one core
follows random pointers, while the other seven stream at a chosen pace. The caches are shrunk, so
that nearly every read misses. That does not change the time of a look-up.

`papers` builds the machines of Counter-light and of AIORE, and samples irregular programs on them.
GAP is as for sampling.py, and without --programs only the bundled kernels run.

`record` runs CASES in the gem5 of $CRYPTOGUARD_GEM5, and saves tests/data/gem5_servers.csv.
`errors` runs them on the built-in back end, and compares.
"""

from __future__ import annotations

import argparse
import contextlib
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cryptoguard
from cryptoguard.reports.tables import Table
from cryptoguard.settings import assignments

RECORD = Path(__file__).parents[1] / "tests" / "data" / "gem5_servers.csv"

#: By the percentage of reads: GB/s over eight channels of DDR5-4800, and the ns of a read. They are
#: of a Xeon Platinum 8480+, from MN5-GPP/regular/AVX512 in bsc-mem/Mess-Results at 16ab1d60.
MEASURED = {
    100: {0: 117, 71: 124, 114: 131, 148: 139, 181: 151, 205: 167, 241: 254},
    74: {0: 115, 34: 122, 66: 128, 97: 137, 119: 146, 134: 157, 153: 174, 164: 186, 201: 302},
}
_CHANNELS, _CHANNEL_GBPS, _GHZ, _LINE = 8, 38.4, 3, 64
_STEPS, _STREAMED_LINES = 5000, 1 << 16
#: The instructions between two reads of a stream.
_PAUSES = (800, 280, 200, 160, 130, 110, 95, 80, 70, 60, 50, 40, 30, 0)


def _settings(words: str) -> dict[str, Any]:
    return dict(assignments(words.split()))


def _row(workload: str, settings: Mapping[str, Any], **more: Any) -> Any:
    row = cryptoguard.run(workload, settings, **more).iloc[0]
    if row["status"] != "ok":
        raise SystemExit(f"{workload}: {row['message']}")
    return row


def _stream(path: Path, pause: int, read_pct: int) -> Path:
    """It reads one array, and writes back the lines of another."""
    lines, written = [], 0
    for line in range(_STREAMED_LINES):
        writes = written < line * (100 - read_pct) / read_pct
        lines.append(f"{pause} {_LINE * line}" + f" {(1 << 28) + _LINE * written}" * writes)
        written += writes
    path.write_text("\n".join(lines) + "\n")
    return path


def loaded_read(read_pct: int, pause: int | None) -> tuple[float, float]:
    """The GB/s that eight such channels would move, and the ns of a read. None is for no load."""
    chase = f"membench:32MiB:{_STEPS}:read"
    settings = _settings("platform=cloud cores=1 l2.size=64KiB l3.size=128KiB guard.scheme=none")
    row = _row(chase, settings)
    cycles = row["baseline_cycles"]
    if pause is not None:
        with tempfile.TemporaryDirectory() as folder:
            stream = _stream(Path(folder) / "stream.trace", pause, read_pct)
            settings |= {"cores": 8, "loop": True, "measure": row["instructions"]}
            mix = "+".join([chase, *[str(stream)] * 7])
            row = _row(mix, settings, trace_format="ramulator", trace_addresses="physical")
        cycles = row["core0.baseline_cycles"]
    return row["baseline_bandwidth_pct"] / 100 * _CHANNELS * _CHANNEL_GBPS, cycles / _STEPS / _GHZ


def curve() -> pd.DataFrame:
    lines = []
    for read_pct, measured in MEASURED.items():
        rates, times = np.array([loaded_read(read_pct, each) for each in (None, *_PAUSES)]).T
        last = 0.8 * max(measured)
        for rate in [*(each for each in measured if each < last), last]:
            theirs = np.interp(rate, list(measured), list(measured.values()))
            ours = np.interp(rate, np.maximum.accumulate(rates), times)
            share = 100 * rate / max(measured)
            lines.append((read_pct, rate, share, theirs, ours, 100 * (ours / theirs - 1)))
        print(
            f"{read_pct}% reads: the peak is {rates.max():.0f} GB/s, and {max(measured)} measured"
        )
    names = ["reads (%)", "GB/s", "of the peak (%)", "measured (ns)", "ours (ns)", "error (%)"]
    return pd.DataFrame(lines, columns=names)


_KERNELS = [f"{name}:64MiB:1G" for name in ("btree", "graph", "kv", "join", "spmv")]
_GAP = ("bfs", "pr", "cc")
#: Where a paper's table is silent, `cloud` stands; but neither has a network on chip.
_COUNTER_LIGHT = (
    "platform=cloud cores=4 clock=3.2GHz l2.size=1MiB l3.size=8MiB l3.latency=30 "
    "network.latency=0 memory=ddr5 memory.channels=1"
)
_AIORE = (
    "platform=cloud cores=1 clock=4GHz l2.size=512KiB l2.latency=20 l3.size=8MiB l3.latency=30 "
    "network.latency=0 far.share=100"
)
_AES = {"guard.scheme": ["xts", "counter-light"], "guard.latency": ["10ns", "14ns"]}
#: AIORE's cipher takes 56 cycles, and the link's own check 40 and an XOR after it.
_MACHINES: dict[str, tuple[str, dict[str, Any]]] = {
    "Counter-light's": (_COUNTER_LIGHT, _AES),
    "AIORE's": (_AIORE, {"guard.scheme": "xts", "guard.latency": [56, 97]}),
}
_EXPLAINED = ["baseline_bandwidth_pct", "protected_bandwidth_pct", "llc_mpki"]


def _workloads(programs: Path | None, folder: Path) -> list[str]:
    found = list(_KERNELS)
    for name in _GAP if programs else ():
        manifest = folder / f"{name}.toml"
        manifest.write_text(
            f"program = '{programs}/{name}'\ninputs = ['{programs}/g20.sg']\n"
            "args = ['-f', 'g20.sg', '-n', '16']\nignore_lines = ['Time:']\n"
        )
        found.append(str(manifest))
    return found


def papers(programs: Path | None, out: Path) -> pd.DataFrame:
    frames = []
    out.mkdir(parents=True, exist_ok=True)
    workloads = _workloads(programs and programs.absolute(), out)
    for index, (machine, (words, axes)) in enumerate(_MACHINES.items()):
        settings = _settings(f"{words} sample=auto fast_forward=50M measure=50M") | axes
        rows = cryptoguard.sweep(workloads=workloads, settings=settings, out=out / str(index))
        nanoseconds = 1 / rows["clock"].str.removesuffix("GHz").astype(float)
        added = rows["protected_miss_cycles"] - rows["baseline_miss_cycles"]
        writes = rows["scheme.counterless_writes"] / rows["guard_writes"]
        figures = {
            "speed (%)": 100 * rows["normalized_performance"],
            "miss (ns)": rows["baseline_miss_cycles"] * nanoseconds,
            "added (ns)": added * nanoseconds,
            "of the engine": rows["miss_added_engine_cycles"] * nanoseconds,
            "DRAM energy (%)": 100
            * rows["protected_dram_energy_nj"]
            / rows["baseline_dram_energy_nj"],
            "fell back (%)": 100 * writes.astype(float),
        }
        named = rows[["workload", "scheme", "guard.latency", *_EXPLAINED]]
        frames.append(named.assign(machine=machine, **figures))
    every = pd.concat(frames)
    print(every.to_string(index=False, float_format="{:.1f}".format))
    alike = every.drop(columns="workload").groupby(
        ["machine", "scheme", "guard.latency"], sort=False
    )
    return alike.mean().assign(least=alike["speed (%)"].min()).reset_index()


_SMALL = "platform=cloud l2.size=128KiB l3.size=1MiB"
#: A workload, its settings, and its scheme.
CASES = [
    ("gups:4MiB:1G", "platform=modern measure=300k", "gcm"),
    ("triad:4MiB:1G", "platform=modern measure=500k", "sc-64"),
    ("btree:4MiB:1G", "platform=modern memory=ddr3 measure=500k", "xts"),
    ("zipf:2MiB:1G", "platform=modern cores=4 memory=ddr5 measure=150k", "morphable"),
    ("spmv:4MiB:1G", f"{_SMALL} cores=1 measure=500k", "tdx"),
    ("gups:1MiB:1G", f"{_SMALL} measure=60k", "counter-light"),
    ("stencil:1MiB:1G", f"{_SMALL} cores=4 measure=200k", "counter-light"),
    ("kv:2MiB:1G", f"{_SMALL} cores=2 measure=200k", "vault"),
    ("gups:4MiB:1G", f"{_SMALL} cores=1 measure=300k far.share=50 far.scheme=xts", "morphable"),
    ("triad:1MiB:1G", f"{_SMALL} cores=4 measure=150k far.share=100 far.bandwidth=8GB/s", "gcm"),
    ("join:2MiB:1G", "platform=modern measure=500k far.share=25 far.memory=ddr5", "counter-light"),
]
COMPARED = [
    f"{run}_{figure}"
    for figure in ("cycles", "miss_cycles", "bandwidth_pct", "dram_energy_nj")
    for run in ("baseline", "protected")
]


def measure(case: tuple[str, str, str], backend: str) -> dict[str, Any]:
    workload, words, scheme = case
    row = _row(workload, _settings(f"{words} guard.scheme={scheme}"), backend=backend)
    figures = {name: round(float(row[name]), 2) for name in (*COMPARED, "row_hit_pct")}
    return {"workload": workload, "settings": words, "scheme": scheme, **figures}


def record() -> pd.DataFrame:
    frame = pd.DataFrame(measure(each, "gem5") for each in CASES)
    frame.to_csv(RECORD, index=False)
    return frame


def errors() -> pd.DataFrame:
    """In percent of gem5's figure, or for row hits in points."""
    theirs, ours = pd.read_csv(RECORD), pd.DataFrame(measure(each, "builtin") for each in CASES)
    found = 100 * (ours[COMPARED] / theirs[COMPARED] - 1)
    found["row_hit_pct"] = ours["row_hit_pct"] - theirs["row_hit_pct"]
    print("Mean:\n", found.abs().mean(), "\nWorst:\n", found.abs().max())
    return pd.concat([theirs[["workload", "scheme"]], found], axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("curve", "papers", "record", "errors"))
    parser.add_argument("--programs", type=Path)
    parser.add_argument("--out", type=Path, help="where `papers` keeps its sweeps")
    options = parser.parse_args()
    warnings.simplefilter("ignore", cryptoguard.CryptoGuardWarning)
    with contextlib.ExitStack() as stack:
        out = options.out or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        work = {"curve": curve, "record": record, "errors": errors}
        frame = work.get(options.what, lambda: papers(options.programs, out))()
    print(Table(options.what, "", frame).markdown())


if __name__ == "__main__":
    main()
