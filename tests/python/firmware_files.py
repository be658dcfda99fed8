"""Build the firmware of tests, for platform=mcu or for QEMU's virt machine."""

import subprocess
import sys
from pathlib import Path

from cryptoguard.support.paths import WORKLOADS

FLASH, SRAM, PSRAM = 0x42000000, 0x3FC80000, 0x48000000
MCU, VIRT = {"platform": "mcu"}, {"platform": "virt"}
_VIRT_SCRIPT = """ENTRY(_start) SECTIONS { . = 0x80000000;
    .text : { KEEP(*(.text.reset)) *(.text*) } .rodata : { *(.rodata* .srodata*) }
    /DISCARD/ : { *(.eh_frame*) } }"""


def build(source, bits=32, chip="mcu"):
    program, script = Path(source).with_suffix(".elf"), WORKLOADS / "firmware" / "mcu.ld"
    if chip == "virt":
        (script := program.with_suffix(".ld")).write_text(_VIRT_SCRIPT)
    target = [f"--target=riscv{bits}-freestanding", f"-mcpu=baseline_rv{bits}+zba+zbb+zbs"]
    flags = ["-O2", "-nostdlib", "-mcmodel=medany", "-T", script]
    compiler = [sys.executable, "-m", "ziglang", "cc"]
    subprocess.run([*compiler, *target, *flags, source, "-o", program], check=True)
    return program


def assemble(path, text, bits=32, chip="mcu"):
    start = '.section .text.reset, "ax"; .globl _start; .option arch, +zba, +zbb, +zbs'
    path.with_suffix(".S").write_text(f"{start}\n_start:\n{text}\n")
    return build(path.with_suffix(".S"), bits, chip)


def under_qemu(qemu, program):
    """What it sends to the UART."""
    words = ["-M", "virt", "-bios", "none", "-display", "none", "-monitor", "none", "-nic", "none"]
    words += ["-serial", "stdio", "-semihosting", "-kernel", program]
    done = subprocess.run(
        [qemu, *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        cwd=program.parent,
        timeout=20,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
