"""Boot Linux on RISC-V, and save its memory: linux.py KERNEL BOOTLOADER ROOT DISK CPU [GUARD]"""

import json
import sys
from pathlib import Path

import m5
from gem5.components.boards.riscv_board import RiscvBoard
from gem5.components.cachehierarchies.classic.private_l1_private_l2_walk_cache_hierarchy import (
    PrivateL1PrivateL2WalkCacheHierarchy,
)
from gem5.components.memory import DualChannelDDR4_2400
from gem5.components.memory.guarded_memory import GuardedMemory
from gem5.components.processors.cpu_types import CPUTypes
from gem5.components.processors.simple_processor import SimpleProcessor
from gem5.isas import ISA
from gem5.resources.resource import BootloaderResource, DiskImageResource, KernelResource
from gem5.simulate.simulator import Simulator
from m5 import objects

kernel, bootloader, root, disk, cpu, *guard = sys.argv[1:]
memory = DualChannelDDR4_2400("128MiB")
if guard:
    memory = GuardedMemory(memory, keep_size=True, **json.loads(guard[0]))
processor = SimpleProcessor(CPUTypes(cpu), 1, ISA.RISCV)
caches = PrivateL1PrivateL2WalkCacheHierarchy("16KiB", "16KiB", "128KiB")
board = RiscvBoard("1GHz", processor, memory, caches)
board.set_kernel_disk_workload(
    kernel=KernelResource(kernel),
    bootloader=BootloaderResource(bootloader),
    disk_image=DiskImageResource(root),
    kernel_args=["console=ttyS0", "root=/dev/vda", "init=/init", "lpj=400000"],
)

# gem5's VirtIO reaches memory in no time. This controller's DMA is made of timed packets.
image = objects.RawDiskImage(image_file=disk, read_only=True)
drive = objects.IdeDisk(image=objects.CowDiskImage(child=image, read_only=False))
board.ide = objects.IdeController(
    disks=[drive], pci_dev=1, pci_func=0, InterruptLine=1, InterruptPin=1
)
board.ide.upstream = board.platform.pci_host
board.ide.pio = board.platform.pci_bus.mem_side_ports
board.ide.dma = board.platform.pci_bus.cpu_side_ports

simulator = Simulator(board, max_ticks=2 * 10**12)
simulator.run()
simulator.save_checkpoint(Path(m5.options.outdir) / "checkpoint")
