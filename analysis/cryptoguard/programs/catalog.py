"""Find a workload by its name or its path."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from cryptoguard.programs import mixes
from cryptoguard.programs.manifest import read_manifest
from cryptoguard.programs.workload import PROGRAM_NAME, Workload
from cryptoguard.support import values
from cryptoguard.support.errors import InputError, about, unknown, warn
from cryptoguard.support.files import PathLike, path_from
from cryptoguard.support.paths import WORKLOADS, compiled_kernels

#: The ten algorithms of Zhang et al., in the order of their Table 1.
KERNELS = (
    "aes",
    "basicmath",
    "bitcount",
    "blowfish",
    "crc32",
    "fft",
    "ecc",
    "patricia",
    "quicksort",
    "sha1",
)
MIBENCH_PREFIX = "mibench/"
GAP_PREFIX, GAP_VARIABLE = "gap/", "CRYPTOGUARD_GAP"
#: Bare-metal programs for platform=mcu: the ten kernels, and a sensor's firmware.
RV32_PREFIX = "rv32/"
FIRMWARE = tuple(RV32_PREFIX + name for name in (*KERNELS, "sensor"))
#: Kernels that have a thread for each core.
THREADS_PREFIX = "threads/"
#: The command is the one under which every published figure was measured.
_AS_A_KERNEL: dict[str, Any] = {"command": f"./{PROGRAM_NAME}", "reads_stdin": False}
_FOOTPRINT = values.bounded(values.size, 1 << 12, 1 << 37, power_of_two=True)
_STEPS = values.bounded(values.count, 1, 10**15)
#: Those that leave their start-up uncounted, roughly from the most locality to none.
MEMORY_BOUND = ("triad", "stencil", "radix", "spmv", "bfs", "zipf", "btree", "join", "gups", "walk")
#: What may follow the name of a kernel whose size can be set.
_ARGUMENTS: dict[str, tuple[Callable[[object], Any], ...]] = {
    **dict.fromkeys((*MEMORY_BOUND, "graph", "kv"), (_FOOTPRINT, _STEPS)),
    "membench": (_FOOTPRINT, _STEPS, values.choice("read", "copy", "fill")),
    "reads": (
        values.bounded(values.size, 1 << 12, 1 << 32),
        _STEPS,
        values.choice("random", "scan"),
    ),
}


def _names(folder: str) -> list[str]:
    return sorted(path.stem for path in (WORKLOADS / folder).glob("*.toml"))


def bundled_names() -> list[str]:
    return [*_names("kernels"), *(THREADS_PREFIX + name for name in _names("threads"))]


def bundled(name: str) -> Workload:
    folder = compiled_kernels()
    if not folder.is_dir():
        raise InputError(f"the bundled kernel '{name}' is compiled only in an installed package")
    program = folder / f"{name}.elf"
    compiler = program.with_name("compiler.txt").read_text().strip()
    return Workload(name, program, compiler=compiler, **_AS_A_KERNEL)


def _sized(name: str, words: list[str]) -> Workload:
    """As in kv:1GiB:5M. The kernel is given plain numbers, so that spellings run alike."""
    parsers = _ARGUMENTS["gups"] if name.startswith(THREADS_PREFIX) else _ARGUMENTS.get(name, ())
    with about(":".join([name, *words])):
        if len(words) > len(parsers):
            raise InputError(f"the kernel takes {len(parsers) or 'no'} values after its name")
        parsed = [parse(word) for parse, word in zip(parsers, words, strict=False)]
    shown = [
        values.show_size(value) if parse is _FOOTPRINT else str(value)
        for parse, value in zip(parsers, parsed, strict=False)
    ]
    return replace(bundled(name), name=":".join([name, *shown]), args=tuple(map(str, parsed)))


def _gap(name: str) -> Workload:
    if not (root := os.environ.get(GAP_VARIABLE)):
        raise InputError(f"set {GAP_VARIABLE} to the directory of your compiled GAP programs")
    manifest = read_manifest(WORKLOADS / "gap" / f"{name}.toml", Path(root).expanduser())
    return replace(manifest, name=GAP_PREFIX + name)


def _mix(names: Sequence[str], base: Path, mibench: PathLike | None) -> Workload:
    mixes.check_size(names)
    found = {
        name: _locate(name, base, mibench, is_part=True).hashed() for name in dict.fromkeys(names)
    }
    return mixes.mix_of([found[name] for name in names])


def _locate(given: str, base: Path, mibench: PathLike | None, *, is_part: bool = False) -> Workload:
    if not is_part and len(names := mixes.names_in(given, base)) > 1:
        with about(given):
            return _mix(names, base, mibench)
    if mibench and (known := mibench_name(given)):
        return mibench_workloads(Path(mibench), [known])[0]
    name, *words = given.strip().lower().split(":")
    if name in _names("kernels") and not words:
        return bundled(name)
    path = path_from(base, given)
    if not path.exists():
        if name in FIRMWARE and not words:
            return bundled(name)
        if name.startswith(RV32_PREFIX) and not path.parent.exists():
            raise unknown("firmware", given, FIRMWARE)
        if name in bundled_names():
            return _sized(name, words)
        if name.startswith(THREADS_PREFIX) and not path.parent.exists():
            raise unknown("workload", given, bundled_names())
        if not words and name in (GAP_PREFIX + each for each in _names("gap")):
            return _gap(name.removeprefix(GAP_PREFIX))
    if path.suffix.lower() == ".toml":
        return read_manifest(path, find_mix=None if is_part else partial(_mix, mibench=mibench))
    if path.parts[-4:-1] == ("cryptoguard", "workloads", "compiled"):
        return Workload(path.stem, path.absolute(), **_AS_A_KERNEL)
    if path.exists() or "/" in given or path.suffix:
        return Workload(path.name.removesuffix(".elf") or given, path.absolute())
    raise unknown("workload", given, bundled_names())


def find_workload(
    given: PathLike,
    arguments: Sequence[str] = (),
    base: Path | None = None,
    mibench: PathLike | None = None,
) -> Workload:
    """A bundled name, a manifest, a static program or a mix. Arguments replace a manifest's.

    With a MiBench tree, its programs' names mean them, and not the bundled kernels.
    """
    workload = _locate(str(given), base or Path(), mibench)
    return (workload.with_arguments(arguments) if arguments else workload).hashed()


def mibench_name(given: str) -> str | None:
    name = given.strip().lower().removeprefix(MIBENCH_PREFIX)
    return name if name in _names("mibench") else None


def mibench_workloads(root: Path, names: Sequence[str] = ()) -> list[Workload]:
    """The named programs of a compiled tree; or, with no names, all that it has."""
    if not root.is_dir():
        raise InputError(f"the MiBench tree {root} is not a directory")
    found, missing = [], []
    for name in names or _names("mibench"):
        workload = read_manifest(WORKLOADS / "mibench" / f"{name}.toml", root)
        absent = [path for path in workload.files().values() if not path.is_file()]
        if absent:
            missing.append(f"{name} ({absent[0].relative_to(root.absolute())})")
        else:
            found.append(replace(workload, name=MIBENCH_PREFIX + name).hashed())
    if missing and (names or not found):
        raise InputError(f"{root} lacks {', '.join(missing)}; compile them as static RV64 first")
    if missing:
        warn(f"left out, because {root} lacks them: {', '.join(missing)}")
    return found
