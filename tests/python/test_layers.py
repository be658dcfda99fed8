"""Each folder of src/ uses only those above it in docs/architecture.md."""

import re
from pathlib import Path

SRC = Path(__file__).parents[2] / "src"
CORE, PLUGIN = "mem/crypto_guard/core", "mem/crypto_guard"
#: Those of one layer do not use each other.
LAYERS = [
    [CORE],
    ["machine", "conformance", "scheme_library"],
    [PLUGIN],
    ["gem5"],
    ["builtin/common"],
    ["builtin/riscv"],
    ["builtin/process", "builtin/firmware", "builtin/trace"],
    ["builtin/dram"],
    ["builtin/batched", "builtin/events"],
    ["builtin/python"],
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}
IN_GEM5 = (PLUGIN, "gem5")


def folder_of(path):
    return max((each for each in DEPTH if path.startswith(f"{each}/")), key=len, default=None)


def fault(source, header):
    own, used = folder_of(source), folder_of(header)
    if not own:
        return "it is in no layer"
    if header.startswith("pybind11/"):
        return None if own == "builtin/python" or "/bind_" in source or own in IN_GEM5 else "Python"
    if (not used or used in IN_GEM5) and own not in IN_GEM5:
        return "it needs gem5"
    if used and used != own and DEPTH[used] >= DEPTH[own]:
        return "it is not above"
    # The event-driven host knows its work only as feeds.
    if own == "builtin/events" and DEPTH["builtin/common"] < DEPTH[used] < DEPTH["builtin/dram"]:
        return "it names a feed"
    return None


def test_every_source_keeps_to_its_layer():
    includes = [
        (path.relative_to(SRC).as_posix(), header)
        for path in SRC.rglob("*.[ch][ch]")
        for header in re.findall(r'(?m)^#\s*include "(.+)"', path.read_text("utf-8"))
    ]
    assert {folder_of(source) for source, _ in includes} == set(DEPTH)
    assert {pair: why for pair in includes if (why := fault(*pair))} == {}


def test_each_kind_of_trespass_is_seen():
    assert fault("builtin/events/tile.cc", "builtin/batched/timer.hh")
    assert fault("builtin/events/tile.cc", "builtin/riscv/stepper.hh")
    assert fault("builtin/common/feed.hh", "builtin/trace/reader.hh")
    assert fault("builtin/dram/dram.cc", "gem5/serial_memory/serial_memory.hh")
    assert fault("machine/cpu/cpu.cc", "sim/system.hh")
    assert fault(f"{CORE}/guard.cc", "pybind11/pybind11.h")
    assert fault("builtin/new/thing.cc", f"{CORE}/units.hh")
