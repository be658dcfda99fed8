"""Random reads from eight generators, for 20 us: traffic.py MEMORY [GUARD], with GUARD as JSON"""

import json
import sys

import m5
from gem5.components.boards.test_board import TestBoard
from gem5.components.cachehierarchies.classic.no_cache import NoCache
from gem5.components.memory import DIMM_DDR5_6400, HBM2Stack
from gem5.components.memory.dram_interfaces.ddr4 import DDR4_2400_8x8
from gem5.components.memory.guarded_memory import GuardedMemory
from gem5.components.memory.memory import ChanneledMemory
from gem5.components.processors.random_generator import RandomGenerator
from gem5.simulate.simulator import Simulator

MEMORIES = {
    "hbm2": HBM2Stack,
    "ddr4x8": lambda: ChanneledMemory(DDR4_2400_8x8, 8, 64, size="4GiB"),
    "ddr5": lambda: DIMM_DDR5_6400("4GiB"),
}
memory = MEMORIES[sys.argv[1]]()
if sys.argv[2:]:
    memory = GuardedMemory(memory, **json.loads(sys.argv[2]))
bus = m5.objects.SystemXBar(width=64)
bus.snoop_filter = m5.params.NULL
generator = RandomGenerator(num_cores=8, duration="20us", rate="64GiB/s", max_addr=1 << 30)
Simulator(TestBoard("3GHz", generator, memory, NoCache(bus))).run()
