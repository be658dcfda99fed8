"""A guard whose timestamps soon run out, on a system that is nearly always draining: PROGRAM"""

import sys
from pathlib import Path

import m5
from m5.objects import Process, Root

sys.path += [str(Path(__file__).parents[3] / each) for each in ("analysis", "configs")]
import core_builder
import system_builder
from cryptoguard.settings import resolve

point = resolve({"dcache.size": 64, "guard.timestamp_bits": 4, "guard.on_overflow": "halt"})
system = system_builder.base_system(point.platform, point.guard)
process = Process(executable=sys.argv[1], cmd=[sys.argv[1]])
core_builder.add_cores(system, point.platform, [process], ["cpu"])
Root(full_system=False, system=system)
m5.instantiate()
while "limit" in (cause := m5.simulate(point.platform["cycle_ticks"]).getCause()):
    m5.drain()
print(cause)
