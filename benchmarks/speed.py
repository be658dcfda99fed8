"""Measure the figures of docs/performance.md. A ratio is taken within one run of this script."""

from __future__ import annotations

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import cryptoguard
from cryptoguard.programs.catalog import mibench_workloads
from cryptoguard.support.paths import CONFIGS
from out_of_order import PROGRAMS

SIZES = "dcache.size=2KiB,4KiB,8KiB,16KiB"
PAIRS = 7
_L1 = ("size=32KiB", "assoc=8")
_MEMORY_BOUND = ("triad:4MiB", "zipf:32MiB", "btree:8MiB", "walk:2MiB")
_SIZED = [name for name in PROGRAMS if ":" in name]
#: Five of integers, and four of floating point.
_BESIDE_QEMU = (
    *("./bfs -g 16 -n 8", "./cc -g 16", "./sssp -g 16 -n 4", "./tc -g 15 -n 1"),
    "./qsort qsort.dat",
    *("./pr -g 16", "./bc -g 16", "./basicmath", "./fft 8 32768"),
)
CRYPTOGUARD = (sys.executable, "-m", "cryptoguard")


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_mib: float


def cost(command: Sequence[object]) -> Cost:
    """Of a command and all its children, run in a directory that is then removed."""
    with tempfile.TemporaryDirectory() as scratch:
        started = time.monotonic()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=scratch,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            raise SystemExit(f"failed: {' '.join(map(str, command))}")
        return Cost(
            usage.ru_utime + usage.ru_stime, time.monotonic() - started, usage.ru_maxrss / 1024
        )


def show(name: str, spent: Cost) -> None:
    print("{}: {:.2f} s of CPU, {:.1f} s in all, {:.0f} MiB".format(name, *spent))


def compare(commands: Mapping[str, Sequence[object]]) -> float:
    """Run each of two commands, and return the second's CPU time over the first's."""
    first, second = (cost(command) for command in commands.values())
    for name, each in zip(commands, (first, second), strict=True):
        show(name, each)
    ratios = second.cpu_seconds / first.cpu_seconds, second.peak_mib / first.peak_mib
    print("ratio: {:.2f} in CPU time, {:.2f} in peak memory".format(*ratios))
    return ratios[0]


def sweep(options: argparse.Namespace) -> None:
    """A four-size sweep of MiBench on each back end."""
    chosen = [f"--workload={name}" for name in options.workload]
    words = [*CRYPTOGUARD, "sweep", "--mibench", options.mibench, *chosen]
    if options.out and options.out.exists():
        raise SystemExit(f"{options.out} exists, and runs that it holds would not be timed")
    out = options.out or Path("out")
    compare(
        {
            host: [*words, "--set", SIZES, "--backend", host, "--out", out / host]
            for host in ("builtin", "gem5")
        }
    )


def sample(options: argparse.Namespace) -> None:
    """As sweep, with gem5's time scaled from the start of each program at the default size."""
    part, theirs = 5_000_000, 0.0
    for workload in mibench_workloads(options.mibench):
        whole = cryptoguard.run(workload.name, mibench=options.mibench).iloc[0]["instructions"]
        words = [*CRYPTOGUARD, "run", workload.name, "--mibench", options.mibench, "--backend=gem5"]
        start, run = (cost([*words, f"--set=measure={n}"]).cpu_seconds for n in (1, part))
        theirs += len(SIZES.split(",")) * (run - start) * whole / part
        print(f"{workload.name}: {2 * part / (run - start):,.0f} instructions a second in gem5")
    ours = cost([*CRYPTOGUARD, "sweep", "--mibench", options.mibench, "--set", SIZES, "--out=out"])
    print(f"builtin: {ours.cpu_seconds:.1f} s of CPU; gem5, scaled: {theirs:.0f} s")
    print(f"ratio: {theirs / ours.cpu_seconds:.0f} in CPU time")


def _qsort_in_gem5(options: argparse.Namespace, *more: str) -> list[object]:
    (qsort,) = mibench_workloads(options.mibench, ["qsort"])
    gem5 = [os.environ["CRYPTOGUARD_GEM5"], "--listener-mode=off", CONFIGS / "run.py"]
    return [*gem5, qsort.program, *more, "--", *qsort.inputs.values()]


def timings(options: argparse.Namespace) -> None:
    """1,000 points of MiBench qsort, built in, and one run of it in gem5 with no guard."""
    axes = [
        *("dcache.size=2k,4k,8k,16k,32k", "dcache.assoc=1,2"),
        *("guard.aes_cycles=10,12,16,24,40", "guard.lanes=1,2,4,8", "memory.latency=2,8,16,32,64"),
    ]
    words = [*CRYPTOGUARD, "sweep", "--mibench", options.mibench, "-w", "qsort", "--out=out"]
    ours = [*words, *(f"--set={axis}" for axis in axes)]
    compare({"1,000 points": ours, "gem5": _qsort_in_gem5(options, "--baseline")})


def skip(options: argparse.Namespace) -> None:
    """MiBench with all but the last 100,000 instructions skipped, and with all measured."""
    skipping = measuring = 0.0
    for workload in mibench_workloads(options.mibench):
        started = time.process_time()
        whole = cryptoguard.run(workload.name, mibench=options.mibench).iloc[0]
        middle = time.process_time()
        settings = {"skip": max(0, int(whole["instructions"]) - 100_000)}
        rest = cryptoguard.run(workload.name, settings, mibench=options.mibench).iloc[0]
        if rest["status"] != "ok":
            raise SystemExit(f"failed: {workload.name}: {rest['message']}")
        first, second = time.process_time() - middle, middle - started
        print(f"{workload.name}: {first:.2f} s and {second:.2f} s of CPU, {second / first:.1f}")
        skipping, measuring = skipping + first, measuring + second
    print(f"skipping: {skipping:.1f} s, measuring: {measuring:.1f} s")
    print(f"ratio: {measuring / skipping:.2f} in CPU time")


def qemu(options: argparse.Namespace) -> None:
    """Skipping beside qemu-riscv64. --programs is as for sampling.py, with basicmath too."""
    ratios, settings = [], {"region": "all", "memory.size": "1GiB", "guard.scheme": "none"}
    for command in _BESIDE_QEMU:
        name, *args = command.split()
        with contextlib.chdir(options.programs):
            counted = cryptoguard.run(name, settings, args=args)
            # A program that prints its own times runs a few instructions more or fewer.
            count = int(0.999 * counted.iloc[0]["instructions"])
        inside = ["env", "-C", options.programs]
        words = [*inside, *CRYPTOGUARD, "run", name, "--set=measure=1000"]
        words += [f"--set={key}={value}" for key, value in settings.items()]
        start, run = (cost([*words, f"--set=skip={n}", "--", *args]) for n in (1, count))
        ours = run.cpu_seconds - start.cpu_seconds
        theirs = cost([*inside, "qemu-riscv64", name, *args]).cpu_seconds
        ratios.append(theirs / ours)
        rates = (count / each / 1e6 for each in (ours, theirs))
        print(
            "{}: {:,.0f} and {:,.0f} million a second, {:.2f}".format(command, *rates, ratios[-1])
        )
    print(f"geometric mean of the ratios: {geometric_mean(ratios):.2f}")


def memory(options: argparse.Namespace) -> None:
    """The host's memory for each byte that a guest writes, beyond that of the smallest run."""
    kinds = {
        "sampled": "platform=server cores=1 sample=100k",
        "whole, event-driven": "platform=server cores=1",
        "whole, batched": "memory.size=16GiB",
    }
    for kind, settings in kinds.items():
        words = [f"--set={each}" for each in (*settings.split(), "measure=20M")]
        least, large = (
            cost([*CRYPTOGUARD, "run", f"triad:{mib}MiB:1G", *words]).peak_mib
            for mib in (1, options.mib)
        )
        print(f"{kind}: {large:,.0f} MiB, {(large - least) / options.mib:.2f} times the footprint")


def ways(options: argparse.Namespace) -> None:
    """Each way in, on a small input and on a large one."""
    schemes = "--set=guard.scheme=xts,gcm,tdx,vault,sc-64,morphable"
    sizes = {"small": ("kv:64KiB:2k", "1,2"), "large": ("kv:64MiB:10M", ",".join("123456789"))}
    for size, (workload, latencies) in sizes.items():
        with tempfile.TemporaryDirectory() as out:
            for words in (
                ["run", workload],
                [
                    "sweep",
                    "-w",
                    workload,
                    schemes,
                    f"--set=memory.latency={latencies}",
                    "--out",
                    out,
                ],
                ["report", out],
                ["profile", workload],
                ["trace", workload, "--out=trace.zst"],
                ["attack", workload],
            ):
                show(f"{words[0]}, {size}", cost([*CRYPTOGUARD, *words]))
        program = f"import cryptoguard; cryptoguard.run('{workload}')"
        show(f"Python, {size}", cost([sys.executable, "-c", program]))


def guard(options: argparse.Namespace) -> None:
    """MiBench qsort in gem5, without the guard and with it."""
    pair = {"baseline": _qsort_in_gem5(options, "--baseline"), "protected": _qsort_in_gem5(options)}
    # The difference is as small as a shared host's noise, so one pair says little.
    ratios = [compare(pair) for _ in range(PAIRS)]
    print(f"median ratio: {median(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}")


def length(options: argparse.Namespace) -> None:
    """Five schemes below an L2, for a hundred million instructions and for a billion."""
    words = [*CRYPTOGUARD, "sweep", "-w", options.program, "--out=out"]
    words += [f"--set={cache}.{each}" for cache in ("icache", "dcache") for each in _L1]
    words += ["--set=l2.size=256KiB", "--set=guard.scheme=xts,gcm,tree,vault,morphable"]
    compare({f"{count:,}": [*words, f"--set=measure={count}"] for count in (10**8, 10**9)})


def o3(options: argparse.Namespace) -> None:
    """Memory-bound kernels on `modern`: the event-driven host's rate, and that of gem5's O3."""
    ratios = []
    for name in options.workload or _MEMORY_BOUND:
        program = PROGRAMS[name]
        # With so many steps, no program ends before it has been measured.
        words = [*CRYPTOGUARD, "run", f"{name}:1G", "--set=platform=modern"]
        words += [f"--set={options.setting}"]
        words += [f"--set=fast_forward={program.start}", f"--set=warmup={program.measure // 5}"]
        rates = []
        # Both run the same loop, and ours goes round it more often so that it can be timed.
        for backend, count in (("builtin", 30 * program.measure), ("gem5", program.measure)):
            start, run = (
                cost([*words, f"--backend={backend}", f"--set=measure={n}"]).cpu_seconds
                for n in (1000, 1000 + count)
            )
            # A run is a baseline and a protected one.
            rates.append(2 * count / (run - start))
        ratios.append(rates[0] / rates[1])
        print(
            "{}: {:,.0f} and {:,.0f} instructions a second, {:.0f}".format(name, *rates, ratios[-1])
        )
    print(f"geometric mean of the ratios: {geometric_mean(ratios):.0f}")


def growth(options: argparse.Namespace) -> None:
    """A looping mix on the event-driven host, for two million instructions and for twenty."""
    words = [*CRYPTOGUARD, "run", "zipf:4MiB+bfs:1MiB:20k", "--set=platform=modern"]
    words += ["--set=guard.scheme=morphable", "--set=loop=true"]
    compare({f"{count:,}": [*words, f"--set=measure={count}"] for count in (2 * 10**6, 2 * 10**7)})


def start(options: argparse.Namespace) -> None:
    """A first `make reproduce` in a new clone, and then a small run."""
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        subprocess.run(["git", "clone", "-q", Path(__file__).parents[1], clone], check=True)
        # The caches of zig and pip start empty, as on a new machine.
        make = ["env", f"XDG_CACHE_HOME={clone}.cache", "make", "-C", clone, "reproduce"]
        show("make reproduce", cost(make))
        show("run", cost([clone / ".venv/bin/cryptoguard", "run", "crc32", "--set=measure=8000"]))


def absolute(text: str) -> Path:
    return Path(text).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    of_mibench = sweep, sample, timings, skip, guard
    for benchmark in (*of_mibench, qemu, memory, ways, length, o3, growth, start):
        sub = commands.add_parser(benchmark.__name__, help=benchmark.__doc__)
        sub.set_defaults(run=benchmark)
        if benchmark in of_mibench:
            sub.add_argument("--mibench", type=absolute, required=True)
        if benchmark is sweep:
            sub.add_argument("-w", "--workload", action="append", default=[])
            sub.add_argument("--out", type=absolute, help="keep the results, for agreement.py")
        if benchmark is o3:
            sub.add_argument("-w", "--workload", action="append", choices=_SIZED)
            sub.add_argument("--set", dest="setting", default="guard.scheme=gcm")
        if benchmark is qemu:
            sub.add_argument("--programs", type=absolute, required=True)
        if benchmark is memory:
            sub.add_argument("--mib", type=int, default=1024, help="the footprint")
        if benchmark is length:
            sub.add_argument("program", nargs="?", default="kv:16MiB:1G", help="a long workload")
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
