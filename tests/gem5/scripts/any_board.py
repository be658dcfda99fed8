"""A board that knows nothing of guards, unless told: any_board.py PROGRAM [OPTIONS as JSON]"""

import json
import sys
from pathlib import Path

import m5
from gem5.components.boards.simple_board import SimpleBoard
from gem5.components.cachehierarchies.classic.no_cache import NoCache
from gem5.components.cachehierarchies.classic.private_l1_shared_l2_cache_hierarchy import (
    PrivateL1SharedL2CacheHierarchy,
)
from gem5.components.memory import DualChannelDDR4_2400
from gem5.components.memory.guarded_memory import GuardedMemory
from gem5.components.processors.cpu_types import CPUTypes
from gem5.components.processors.simple_processor import SimpleProcessor
from gem5.isas import ISA
from gem5.resources.resource import BinaryResource
from gem5.simulate.simulator import Simulator

DEFAULTS = {"isa": "riscv", "cores": 1, "caches": "classic", "guard": None, "size": "256MiB"}
options = DEFAULTS | json.loads(sys.argv[2] if sys.argv[2:] else "{}")


class ThroughControllers(NoCache):
    """Connects as gem5's RISCVMatched hierarchy does, and asks for the ports early as Arm does."""

    def incorporate_cache(self, board):
        board.connect_system_port(self.membus.cpu_side_ports)
        for core in board.get_processor().get_cores():
            core.connect_icache(self.membus.cpu_side_ports)
            core.connect_dcache(self.membus.cpu_side_ports)
            core.connect_interrupt()
        for controller in board.get_memory().get_memory_controllers():
            assert isinstance(controller, m5.objects.MemCtrl)
            controller.port = self.membus.mem_side_ports


def hierarchy():
    if options["caches"] == "classic":
        return PrivateL1SharedL2CacheHierarchy("8KiB", "8KiB", "64KiB")
    if options["caches"] == "controllers":
        assert len(memory.get_mem_ports()) == 2
        return ThroughControllers()
    protocol = "MESI_Three_Level" if options["caches"] == "flushing" else "MESI_Two_Level"
    if not m5.defines.buildEnv.get(f"RUBY_PROTOCOL_{protocol}"):
        m5.util.fatal(f"this gem5 has no {protocol}")
    if options["caches"] == "flushing":
        from gem5.components.cachehierarchies.ruby.mesi_three_level_cache_hierarchy import (
            MESIThreeLevelCacheHierarchy,
        )

        return MESIThreeLevelCacheHierarchy("4KiB", 2, "4KiB", 2, "8KiB", 2, "32KiB", 8, 1)
    from gem5.components.cachehierarchies.ruby.mesi_two_level_cache_hierarchy import (
        MESITwoLevelCacheHierarchy,
    )

    return MESITwoLevelCacheHierarchy("8KiB", 2, "8KiB", 2, "64KiB", 8, 1)


memory = DualChannelDDR4_2400(options["size"])
if options["guard"] is not None:
    memory = GuardedMemory(memory, **options["guard"])
processor = SimpleProcessor(CPUTypes.TIMING, options["cores"], ISA(options["isa"]))
board = SimpleBoard("3GHz", processor, memory, hierarchy())
board.set_se_binary_workload(
    BinaryResource(sys.argv[1]),
    arguments=options.get("args", []),
    checkpoint=Path(options["restore"]) if "restore" in options else None,
)
if options["isa"] == "arm":
    board.workload = m5.objects.ArmFullerLinux()
simulator = Simulator(board)
if "save" in options:
    simulator.set_max_ticks(options["after_ticks"])
    simulator.run()
    simulator.save_checkpoint(options["save"])
else:
    simulator.run()
print(f"the board has {memory.get_size() >> 20} MiB")
