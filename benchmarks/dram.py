"""Send the same requests to gem5's DRAM controllers and to ours, and print how far they differ.

Without --gem5, ours is compared with the figures that were recorded from gem5. With
--gem5 BINARY --record, those are recorded again. The tests hold every case to 5% of the recorded
bandwidth and 10% of the recorded latency, and each memory's mean errors to 1%.

Each channel gets 10,000 requests, with no core and no cache, in each of five patterns. "stream"
reads consecutive 64-byte lines. "random" reads random lines in 1 GiB, and "mix" is the same with a
third of them writes. "copy" alternates a stream of reads with a stream of writes. "small" makes
random 8-byte accesses in 256 KiB, like those to tags, and a third are writes.

Each pattern is offered at 2, 25, 50, 75 and 200% of the peak rate of lines, with exponentially
distributed gaps. A gap starts when the previous request is accepted, so a full queue holds the
sender back. Bandwidth is the bytes sent, divided by the time until the last request is accepted. A
read's latency runs from its first attempt until its answer.

docs/dram.md also has figures from Ramulator 2.1 at commit c5b1c3a478b6, which this script does not
run. It got the same requests through its External front end. It had two ranks of DDR4_8Gb_x8 with
the DDR4_2400U timings (17-17-17, as in gem5), and the GenericDDR controller with FRFCFS, the Open
row policy, AllBank refresh, the RoBaRaCoCh mapping, and queues of 64 reads and 128 writes. Its
other settings were its defaults. Its figures differ from gem5's for these reasons:

- Ramulator chooses a command in every cycle. gem5 chooses a whole burst ahead, and often pays to
  change rank. Without that cost, our random reads also reach 18.1 GB/s.
- Ramulator does not close a row after 16 accesses. Without that limit, our stream's latency at 50%
  load is 70 ns.
- Ramulator's saturated stream runs at one bank group's pace, a burst every 5 ns. gem5 overlaps the
  end of one row with the start of the next.
- Ramulator writes whenever no read waits, whereas gem5 gathers writes. A copy's two streams share a
  bank, so at low load each of Ramulator's writes closes the row that the next read needs.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import numpy.typing as npt
import pandas as pd

from cryptoguard.backends.builtin.binding import native
from cryptoguard.reports.tables import Table
from cryptoguard.settings import resolve

HERE = Path(__file__).resolve().parent
RECORDED = HERE.parent / "tests" / "data" / "gem5_dram.csv"

#: In GB/s, for one channel.
PEAKS = {"ddr3": 12.8, "ddr4": 19.2, "ddr5": 25.6, "lpddr5": 12.8, "hbm2": 32.0}
MEMORIES = [*((name, 1) for name in PEAKS), ("ddr4", 2), ("ddr5", 2), ("hbm2", 4)]
PATTERNS = ["stream", "random", "mix", "copy", "small"]
#: The rate at which requests are offered, in percent of the peak.
LOADS = [2, 25, 50, 75, 200]
CASE = ["memory", "channels", "pattern", "load"]
FIGURES = ["gb_per_s", "read_ns"]

LINE = 64
SPAN = 1 << 30
REQUESTS_PER_CHANNEL = 10_000

#: A row for each: the picoseconds since the one before, its address and size, and 1 for a write.
Requests = npt.NDArray[np.uint64]


def requests_of(memory: str, channels: int, pattern: str, load: int) -> Requests:
    count = REQUESTS_PER_CHANNEL * channels
    # NumPy promises that this generator's stream never changes, as the record needs.
    random = np.random.RandomState(load)
    gaps = random.exponential(1000 * LINE / (PEAKS[memory] * channels * load / 100), count)
    order = np.arange(count)
    anywhere = random.randint(SPAN // LINE, size=count) * LINE
    a_third = random.randint(3, size=count) == 0
    # Like tags: several to a burst, and close enough to merge and to meet queued writes.
    nearby = random.randint(1 << 15, size=count) * 8
    addresses, size, writes = {
        "stream": (order * LINE, LINE, False),
        "random": (anywhere, LINE, False),
        "mix": (anywhere, LINE, a_third),
        "copy": (order // 2 * LINE + order % 2 * (SPAN // 2), LINE, order % 2),
        "small": (nearby, 8, a_third),
    }[pattern]
    columns = np.broadcast_arrays(gaps + 1, addresses, size, np.asarray(writes))
    return np.stack(columns, axis=1).astype(np.uint64)


def figures_of(requests: Requests, last_accepted: int, read_ticks: float) -> list[float]:
    reads = np.count_nonzero(requests[:, 3] == 0)
    return [1000 * int(requests[:, 2].sum()) / last_accepted, read_ticks / int(reads) / 1000]


def run_ours(memory: str, channels: int, pattern: str, load: int) -> list[float]:
    requests = requests_of(memory, channels, pattern, load)
    return figures_of(requests, *native.drive_dram(memory, channels, LINE, requests.tolist()))


def run_gem5(binary: Path, memory: str, channels: int) -> tuple[str, pd.DataFrame]:
    """gem5's version and figures. The cases share a process, as gem5 is slow to start."""
    cases = [(memory, channels, pattern, load) for pattern in PATTERNS for load in LOADS]
    requests = [requests_of(*case) for case in cases]
    given = {"memory": memory, "memory.channels": channels, "memory.size": SPAN, "line": LINE}
    platform = resolve(given).platform
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [folder / f"{index}.requests" for index in range(len(cases))]
        for each, file in zip(requests, files, strict=True):
            each.tofile(file)
        command: list[str | Path] = [binary, "--listener-mode=off", "--outdir", folder]
        command += [HERE / "dram_in_gem5.py", json.dumps(platform), *files]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"gem5 failed on {memory}:\n{done.stderr[-2000:]}")
        results = [json.loads(file.with_suffix(".json").read_text()) for file in files]
    rows = [
        [*case, *figures_of(each, **result)]
        for case, each, result in zip(cases, requests, results, strict=True)
    ]
    return re.findall(r"gem5 version (\S+)", done.stdout)[0], pd.DataFrame(
        rows, columns=CASE + FIGURES
    )


def recorded() -> pd.DataFrame:
    return pd.read_csv(RECORDED, comment="#")


def compare(theirs: pd.DataFrame) -> pd.DataFrame:
    """Beside each of gem5's figures, ours and its error in percent."""
    ours = np.array([run_ours(*case) for case in theirs[CASE].to_numpy().tolist()])
    table = theirs[CASE].copy()
    for figure, values in zip(FIGURES, ours.T, strict=True):
        table[f"gem5_{figure}"] = theirs[figure]
        table[f"our_{figure}"] = values
        table[f"{figure}_error"] = 100 * (values / theirs[figure] - 1)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gem5", type=Path, help="the binary to run")
    parser.add_argument("--record", action="store_true", help="save gem5's figures for the tests")
    options = parser.parse_args()
    if options.record and not options.gem5:
        parser.error("--record needs --gem5")

    if options.gem5:
        runs = [run_gem5(options.gem5, *memory) for memory in MEMORIES]
        theirs = pd.concat([frame for _, frame in runs], ignore_index=True)
        if options.record:
            header = f"# gem5 {runs[0][0]}, by: python benchmarks/dram.py --gem5 BINARY --record\n"
            RECORDED.write_text(header + theirs.to_csv(index=False, float_format="%.6g"))
    else:
        theirs = recorded()

    table = compare(theirs)
    print(Table("", "Bandwidth, mean read latency, and errors in percent.", table).markdown())
    errors = table.set_index(CASE).filter(like="_error").abs()
    summary = errors.groupby(["memory", "channels"], sort=False).agg(["mean", "max"])
    summary.columns = pd.Index([" ".join(names) for names in summary.columns])
    print(Table("", "The size of the errors, in percent.", summary.reset_index()).markdown())


if __name__ == "__main__":
    main()
