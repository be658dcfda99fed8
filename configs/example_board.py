"""A guard in a standard-library board: gem5.opt configs/example_board.py PROGRAM"""

import sys

from gem5.components.boards.simple_board import SimpleBoard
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

board = SimpleBoard(
    clk_freq="3GHz",
    processor=SimpleProcessor(CPUTypes.O3, num_cores=1, isa=ISA.RISCV),
    cache_hierarchy=PrivateL1SharedL2CacheHierarchy("32KiB", "32KiB", "256KiB"),
    memory=GuardedMemory(
        DualChannelDDR4_2400("1GiB"), keep_size=True, scheme="tree", overlap=True, reorder=True
    ),
)
board.set_se_binary_workload(BinaryResource(sys.argv[1]))
Simulator(board).run()
