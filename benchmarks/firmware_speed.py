"""The built-in back end's speed on RV32 firmware and on RV64, here and in another installation.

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
from speed import CRYPTOGUARD, PAIRS, absolute, cost

_KERNELS = ("aes", "blowfish", "quicksort", "sha1")
_INSTRUCTIONS = 400_000_000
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


def _seconds(words: list[object]) -> float:
    start, whole = (cost([*words, f"--set=measure={n}"]).cpu_seconds for n in (1, _INSTRUCTIONS))
    return whole - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=absolute, help="the other one's cryptoguard command")
    other = parser.parse_args().other
    # The default platform's caches and memory, so that both miss alike.
    chip = [f"--set={key}={value}" for key, value in BARE_METAL.items() if "memories" in key]
    with tempfile.TemporaryDirectory() as scratch:
        for kernel in _KERNELS:
            rv64, rv32 = (_compiled(kernel, Path(scratch), bare=bare) for bare in (False, True))
            commands: list[list[object]] = [
                [other, "run", rv64],
                [*CRYPTOGUARD, "run", rv64],
                [*CRYPTOGUARD, "run", rv32, *chip],
            ]
            turns = [list(map(_seconds, commands)) for _ in range(PAIRS)]
            print(
                f"{kernel}: RV64 has {median(t[0] / t[1] for t in turns):.2f} of the other's speed,"
                f" and RV32 {median(t[1] / t[2] for t in turns):.2f} of RV64's"
            )


if __name__ == "__main__":
    main()
