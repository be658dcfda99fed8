"""Build a chip for firmware: its memories, a guard or none, and its one core."""

from __future__ import annotations

from typing import Any

import m5.objects as objects
from m5.params import AddrRange

import system_builder
from core_builder import l1_port
from system_builder import Values

_BUS = ("setup_cycles", "write_setup_cycles", "bus_bits", "bus_beats", "bus_cycles")


def _add_memories(system: Any, memories: list[Values], guard: Values | None) -> None:
    system.mem_ranges = [AddrRange(each["start"], size=each["size"]) for each in memories]
    spans, ports = [], []
    for index, (memory, span) in enumerate(zip(memories, system.mem_ranges)):  # noqa: B905
        if memory["bus"]:
            made = objects.SerialMemory(range=span, **dict(zip(_BUS, memory["bus"])))  # noqa: B905
            spans.append(span)
            ports.append(made.port)
        else:
            # It only holds the bytes. The workload answers for it.
            made = objects.SimpleMemory(range=span)
        setattr(system, f"memory{index}", made)
    if guard:
        system.guard = system_builder.make_guard(guard, spans, apart=True)
        system.guard.metadata_base = system.mem_ranges[-1].end
        system.guard.metadata_beside_data = True
    for port in ports:
        if guard:
            system.guard.mem_side_port = port
            system.guard.cpu_side_ports = system.membus.mem_side_ports
        else:
            system.membus.mem_side_ports = port


def build(platform: Values, guard: Values | None, bits: int) -> Any:
    system = system_builder.empty_system(platform)
    _add_memories(system, platform["chip"]["memories"], guard)
    system.workload = firmware = objects.RiscvFirmware()
    system.cpu = core = objects.RiscvTimingSimpleCPU(cpu_id=0)
    # With machine mode alone gem5 hides MPP, so the workload keeps the core out of user mode.
    core.isa = objects.RiscvISA(riscv_type=f"RV{bits}", privilege_mode_set="MU", enable_rvv=False)
    core.createThreads()
    core.createInterruptController()
    core.mmu.pma_checker = objects.PMAChecker(misaligned=[AddrRange(2**63)])
    core.icache_port, core.dcache_port = firmware.fetch_port, firmware.data_port
    bus = system_builder.add_outer_caches(system, platform)
    for name in ("icache", "dcache"):
        setattr(firmware, f"{name}_port", l1_port(core, name, platform, platform["mshrs"], bus))
    return system
