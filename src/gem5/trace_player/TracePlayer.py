from m5.objects.ClockedObject import ClockedObject
from m5.params import Param, RequestPort
from m5.proxy import Parent
from m5.SimObject import cxxMethod


class TracePlayer(ClockedObject):
    """Stands in for a core and its caches, and sends the misses of a CryptoGuard trace."""

    type = "TracePlayer"
    cxx_header = "gem5/trace_player/trace_player.hh"
    cxx_class = "gem5::memory::TracePlayer"

    port = RequestPort("Sends the reads and write-backs of whole lines")
    system = Param.System(Parent.any, "Its line size must be the trace's")
    path = Param.String("A trace of CryptoGuard's own format, not compressed")

    mshrs = Param.Unsigned(1, "The most reads in flight")
    blocking = Param.Bool(True, "Whether the core stops for each read")
    width = Param.Unsigned(0, "Instructions in a cycle; 0 keeps the trace's own cycles")
    cache_cycles = Param.Cycles(0, "What the caches add to each read, beyond the trace's cycles")
    # The defaults of gem5's O3.
    window = Param.Unsigned(192, "Instructions in flight")
    load_queue = Param.Unsigned(32, "Loads in flight")
    store_queue = Param.Unsigned(32, "Stores in flight")

    above_cache = Param.Bool(False, "Whether its port leads to a cache, and not to memory")
    core = Param.Int(0, "The code of its exits, to tell several players apart")
    fast_forward = Param.UInt64(0, "Instructions at the start whose misses take no time")
    again = Param.Bool(False, "Whether to play on from the start, with no exits, after the end")
    waits = Param.Bool(False, "Whether to stop at its first begin, and give it again on resume()")

    @cxxMethod  # type: ignore[misc]
    def resume(self) -> None:
        """Go on from the begin at which it waits."""
