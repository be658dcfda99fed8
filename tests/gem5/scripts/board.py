"""A program on a standard-library board: board.py PROGRAM HIERARCHY CPU MEMORY [SETTINGS]"""

import json
import sys
from pathlib import Path

from gem5.components import memory
from gem5.components.boards.simple_board import SimpleBoard
from gem5.components.cachehierarchies.classic.no_cache import NoCache
from gem5.components.cachehierarchies.classic.private_l1_cache_hierarchy import (
    PrivateL1CacheHierarchy,
)
from gem5.components.memory.guarded_memory import GuardedMemory
from gem5.components.memory.simple import SingleChannelSimpleMemory
from gem5.components.processors.cpu_types import CPUTypes
from gem5.components.processors.simple_processor import SimpleProcessor
from gem5.isas import ISA
from gem5.resources.resource import BinaryResource
from gem5.simulate.simulator import Simulator

program, hierarchy, cpu, kind, settings = sys.argv[1:]
sys.path.append(str(Path(__file__).parents[3] / "analysis"))
from cryptoguard.settings import guard_parameters  # noqa: E402

if kind == "simple":
    inner = SingleChannelSimpleMemory("30ns", "0ns", "10GiB/s", "64MiB")
else:
    inner = getattr(memory, kind)("512MiB")
board = SimpleBoard(
    clk_freq="1GHz",
    processor=SimpleProcessor(CPUTypes(cpu), num_cores=1, isa=ISA.RISCV),
    memory=GuardedMemory(inner, **guard_parameters(json.loads(settings))),
    cache_hierarchy=NoCache() if hierarchy == "none" else PrivateL1CacheHierarchy("2KiB", "2KiB"),
)
board.set_se_binary_workload(BinaryResource(program))
Simulator(board).run()
