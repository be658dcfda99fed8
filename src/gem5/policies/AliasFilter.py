from m5.objects.IndexingPolicies import BaseIndexingPolicy
from m5.params import Param
from m5.proxy import Parent


class AliasFilter(BaseIndexingPolicy):
    """An O3's SSITIndexingPolicy, which keeps a load that seldom aliases out of its store set."""

    type = "AliasFilter"
    cxx_header = "gem5/policies/alias_filter.hh"
    cxx_class = "gem5::o3::AliasFilter"

    assoc = Parent.SSITAssoc
    entries = Param.MemorySize(Parent.SSITSize, "Those of two ways, of which one holds sets")
    window = Param.Unsigned(Parent.numROBEntries, "Instructions in flight")
