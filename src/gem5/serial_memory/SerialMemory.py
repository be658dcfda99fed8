from m5.objects.AbstractMemory import AbstractMemory
from m5.params import NULL, Param, ResponsePort
from m5.proxy import Self


class SerialMemory(AbstractMemory):
    """A memory that serves one transfer at a time, in a time that grows with its size."""

    type = "SerialMemory"
    cxx_header = "gem5/serial_memory/serial_memory.hh"
    cxx_class = "gem5::memory::SerialMemory"

    port = ResponsePort("Takes reads and writes")
    setup_cycles = Param.Cycles(2, "Cycles that each transfer takes before its bytes")
    write_setup_cycles = Param.Cycles(Self.setup_cycles, "The same as setup_cycles, for a write")
    bus_bits = Param.Unsigned(32, "The bits moved in each beat of the bus after that")
    bus_beats = Param.UInt64(1, "The bus has so many beats in bus_cycles")
    bus_cycles = Param.UInt64(1, "The bus has bus_beats in so many cycles")
    queue_entries = Param.Unsigned(64, "Transfers waiting before the memory pushes back")
    extension = Param.AbstractMemory(
        NULL, "More storage on the same bus, such as a tag zone outside the address map"
    )
