"""The gem5 side of dram.py: dram_in_gem5.py PLATFORM REQUESTS..., with PLATFORM as JSON.

Each file of requests gets a system of its own, and a .json file beside it for the result.
"""

from __future__ import annotations

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import m5
import m5.objects as objects
from m5.params import AddrRange

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "configs"))
from system_builder import add_memory

#: 100 us, which is far longer than any read waits.
STRETCH = 100_000_000

platform = json.loads(sys.argv[1])
files = [Path(name) for name in sys.argv[2:]]
last_accepted: dict[Path, int] = {}


def make_system() -> Any:
    system = objects.System(cache_line_size=platform["line"], mem_mode="timing")
    # So that the crossbar adds picoseconds, and only the controllers are measured.
    system.clk_domain = objects.SrcClockDomain(clock="1ps", voltage_domain=objects.VoltageDomain())
    system.mmap_using_noreserve = True
    system.mem_ranges = [AddrRange(platform["memory.size"])]
    system.bus = objects.NoncoherentXBar(
        width=platform["line"], frontend_latency=0, forward_latency=0, response_latency=0
    )
    system.generator = objects.PyTrafficGen(elastic_req=True, progress_check="1s")
    system.generator.port = system.bus.cpu_side_ports
    system.system_port = system.bus.cpu_side_ports
    for port in add_memory(system, "memory", platform, platform["memories"][0]):
        system.bus.mem_side_ports = port
    return system


def traffic(generator: Any, file: Path) -> Iterator[Any]:
    """A pattern for each request, since playing a trace needs a gem5 built with protobuf."""
    create = generator.getCCObject().createLinear
    for gap, address, size, write in struct.iter_unpack("4Q", file.read_bytes()):
        yield create(0, address, address + size, size, gap, gap, 0 if write else 100, size)
    last_accepted[file] = m5.curTick()


systems = [make_system() for _ in files]
root = objects.Root(full_system=False, systems=systems)
m5.instantiate()
for system, file in zip(systems, files, strict=True):
    system.generator.start(traffic(system.generator, file))
while len(last_accepted) < len(files):
    m5.simulate(STRETCH)
m5.simulate(STRETCH)

for system, file in zip(systems, files, strict=True):
    read_ticks = system.generator.resolveStat("totalReadLatency").value
    result = {"last_accepted": last_accepted[file], "read_ticks": read_ticks}
    file.with_suffix(".json").write_text(json.dumps(result))
