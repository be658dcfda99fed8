"""The built-in back end's speed on RV32 firmware, over its speed on RV64 and over real time.

Four kernels are compiled to run again and again. Each ratio is a median of runs that take turns.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import ziglang  # type: ignore[import-untyped]

from cryptoguard.programs.catalog import bundled
from cryptoguard.studies.zhang2021.bridge import BARE_METAL
from cryptoguard.support.paths import WORKLOADS
from speed import CRYPTOGUARD, PAIRS, cost

_KERNELS = ("aes", "blowfish", "quicksort", "sha1")
_INSTRUCTIONS = 400_000_000
_CHIPS = {
    "mcu": [],
    "mcu with no SRAM, 1 KiB of cache and DMA": [
        *("--set=memories.sram.on_chip=false", "--set=dcache.size=1KiB"),
        *("--set=dma.lcd.memory=psram", "--set=dma.lcd.rate=10MB/s"),
    ],
}
_FOR_EVER = """#define main once
#include "{}.c"
#undef main
int main(void) {{ for (;;) once(); }}
"""


def _compiled(kernel: str, folder: Path, *, bare: bool) -> Path:
    source, program = folder / f"{kernel}.c.c", folder / f"{kernel}-{32 if bare else 64}"
    source.write_text(_FOR_EVER.format(kernel))
    flags: list[object] = [*bundled("rv32/" * bare + kernel).compiler.split()[3:]]
    if bare:
        runtime, headers = WORKLOADS / "firmware", Path(ziglang.__path__[0], "lib/libc/include")
        flags += ["-T", runtime / "mcu.ld", runtime / "startup.c", runtime / "library.c"]
        flags += [f"-isystem{headers / each}" for each in ("riscv32-linux-musl", "generic-musl")]
    words = [sys.executable, "-m", "ziglang", "cc", *flags, f"-I{WORKLOADS / 'kernels'}", source]
    subprocess.run([*map(str, words), "-o", program], check=True)
    return program


def _seconds(*arguments: object) -> float:
    words = [*CRYPTOGUARD, "run", *arguments]
    start, whole = (cost([*words, f"--set=measure={n}"]).cpu_seconds for n in (1, _INSTRUCTIONS))
    return whole - start


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    # The default platform's caches and memory, so that both miss alike.
    chip = [f"--set={key}={value}" for key, value in BARE_METAL.items() if "memories" in key]
    with tempfile.TemporaryDirectory() as scratch:
        for kernel in _KERNELS:
            rv64, rv32 = (_compiled(kernel, Path(scratch), bare=bare) for bare in (False, True))
            ratio = median(_seconds(rv64) / _seconds(rv32, *chip) for _ in range(PAIRS))
            print(f"{kernel}: RV32 has {ratio:.2f} of RV64's speed")
            for name, more in _CHIPS.items():
                words = [*CRYPTOGUARD, "run", rv32, "--set=platform=mcu", "--set=measure=10s"]
                seconds = cost([*words, *more]).cpu_seconds
                print(f"  two runs of 10 s on {name} take {seconds:.1f} s")


if __name__ == "__main__":
    main()
