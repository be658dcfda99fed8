"""gem5's MemTest through a guard. The argument is a JSON object; see DEFAULTS."""

import json
import sys

import m5
from m5 import objects
from m5.params import AddrRange

DEFAULTS = {
    "memory": "simple",
    "channels": 1,
    "line": 64,
    "testers": 1,
    "loads": 5000,
    "caches": False,
    "mode": "timing",
    "guard": {},
    "system": {},
    "storage": {},
    "protected": None,
    "second_copy": False,
    "memory_mib": 64,
    "reset_every": 0,
}
options = DEFAULTS | json.loads(sys.argv[1])


def cache(size, **more):
    latencies = {"tag_latency": 1, "data_latency": 1, "response_latency": 1}
    return objects.Cache(size=size, assoc=2, mshrs=8, tgts_per_mshr=8, **latencies, **more)


system = objects.System(
    cache_line_size=options["line"], mem_mode=options["mode"], **options["system"]
)
system.clk_domain = objects.SrcClockDomain(clock="2GHz", voltage_domain=objects.VoltageDomain())
system.membus = objects.SystemXBar()
system.system_port = system.membus.cpu_side_ports
system.guard = objects.CryptoGuard(ranges=[AddrRange("16MiB")], **options["guard"])
if options["protected"]:
    system.guard.protected_ranges = [AddrRange(*span) for span in options["protected"]]
system.guard.cpu_side_port = system.membus.mem_side_ports

bits = options["channels"].bit_length() - 1
memories = []
for channel in range(options["channels"]):
    span = AddrRange(
        0,
        size=options["memory_mib"] << 20,
        intlvHighBit=5 + bits,
        intlvBits=bits,
        intlvMatch=channel,
    )
    if options["memory"] == "ddr4":
        memories.append(objects.MemCtrl(dram=objects.DDR4_2400_8x8(range=span)))
    elif options["memory"] == "serial":
        memories.append(objects.SerialMemory(range=span, queue_entries=1))
    else:
        memories.append(objects.SimpleMemory(range=span, latency_var="20ns", **options["storage"]))
    system.guard.mem_side_port = memories[-1].port
system.memory = memories
if options["second_copy"]:
    system.copy = objects.SimpleMemory(range=AddrRange("16MiB"), in_addr_map=False)

system.testers = [objects.MemTest(max_loads=options["loads"]) for _ in range(options["testers"])]
if options["caches"]:
    system.l2bus = objects.L2XBar()
    system.l2 = cache("4KiB", writeback_clean=True)
    system.l2.cpu_side, system.l2.mem_side = (
        system.l2bus.mem_side_ports,
        system.membus.cpu_side_ports,
    )
for tester in system.testers:
    if options["caches"]:
        tester.l1 = cache("1KiB")
        tester.port, tester.l1.mem_side = tester.l1.cpu_side, system.l2bus.cpu_side_ports
    else:
        tester.port = system.membus.cpu_side_ports

objects.Root(full_system=False, system=system)
m5.instantiate()
while "limit" in (cause := m5.simulate(options["reset_every"] or m5.MaxTick).getCause()):
    m5.stats.dump()
    m5.stats.reset()
print(cause)
