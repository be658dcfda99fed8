"""Tell whether a program can start threads, without running it."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from cryptoguard.programs.markers import code_in
from cryptoguard.programs.workload import Workload

#: RISC-V's `li a7, 220`, which makes the call that starts a thread or a process.
_CLONE = (0x0DC00893).to_bytes(4, "little")
#: A `lui` of the flags with which glibc's pthread_create makes it, or musl's.
_THREAD_FLAGS = re.compile(rb"[\x37\xb7][\x10-\x1f][\x3d\x7d]\x00")
_GO = b"\xff Go buildinf:"


def is_go(program: Path) -> bool:
    return _GO in program.read_bytes()


def can_start_threads(program: Path) -> bool:
    """A static program holds pthread_create only if something in it calls that."""
    return is_go(program) or any(
        _CLONE in code and _THREAD_FLAGS.search(code) for code in code_in(program.read_bytes())
    )


def settled(workload: Workload) -> Workload:
    """One that can start threads is threaded, unless its manifest asks for copies."""
    if workload.threaded is None and can_start_threads(workload.program):
        return replace(workload, threaded=True)
    return workload
