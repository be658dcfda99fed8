"""Build the firmware of tests, for platform=mcu or for QEMU's virt machine."""

import subprocess
import sys
from pathlib import Path

import ziglang

from cryptoguard.support.paths import WORKLOADS

FLASH, SRAM, PSRAM = 0x42000000, 0x3FC80000, 0x48000000
MCU, VIRT = {"platform": "mcu"}, {"platform": "virt"}
_VIRT_SCRIPT = """ENTRY(_start) SECTIONS { . = 0x80000000;
    .text : { KEEP(*(.text.reset)) *(.text*) } .rodata : { *(.rodata* .srodata*) }
    /DISCARD/ : { *(.eh_frame*) } }"""


SEMIHOST = ".option norvc; slli zero, zero, 31; ebreak; srai zero, zero, 7"
FINISH = "li t0, 0x100000; li t1, 0x5555; sw t1, 0(t0)"
_GUESTS = Path(__file__).parents[1] / "guests"
_COMPILER = (sys.executable, "-m", "ziglang", "cc")


def with_runtime(program, name, *flags):
    """A guest in C for mcu, with the start-up code and the printf of the bundled firmware."""
    home, headers = WORKLOADS / "firmware", Path(ziglang.__path__[0]) / "lib/libc/include"
    words = ["--target=riscv32-freestanding", "-mcpu=generic_rv32+m+c", "-O2", *flags]
    words += [f"-isystem{headers / each}" for each in ("riscv32-linux-musl", "generic-musl")]
    words += ["-T", home / "mcu.ld", home / "startup.c", home / "library.c", _GUESTS / f"{name}.c"]
    subprocess.run([*_COMPILER, *words, "-o", program], check=True)
    return program


def build(source, bits=32, chip="mcu", script=""):
    program, layout = Path(source).with_suffix(".elf"), WORKLOADS / "firmware" / "mcu.ld"
    if chip == "virt" or script:
        (layout := program.with_suffix(".ld")).write_text(script or _VIRT_SCRIPT)
    target = [f"--target=riscv{bits}-freestanding", f"-mcpu=baseline_rv{bits}+zba+zbb+zbs"]
    flags = ["-O2", "-nostdlib", "-mcmodel=medany", "-T", layout]
    subprocess.run([*_COMPILER, *target, *flags, source, "-o", program], check=True)
    return program


def assemble(path, text, bits=32, chip="mcu", *, arch="", script=""):
    start = f'.attribute arch, "{arch}"' if arch else ".option arch, +zba, +zbb, +zbs"
    start += '; .section .text.reset, "ax"; .globl _start'
    path.with_suffix(".S").write_text(f"{start}\n_start:\n{text}\n")
    return build(path.with_suffix(".S"), bits, chip, script)


def under_qemu(qemu, program, *more):
    """What it sends to the UART."""
    words = ["-M", "virt", "-bios", "none", "-display", "none", "-monitor", "none", "-nic", "none"]
    words += ["-serial", "stdio", "-semihosting", "-kernel", program, *more]
    done = subprocess.run(
        [qemu, *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        cwd=program.parent,
        timeout=20,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
