from m5.objects.Prefetcher import StridePrefetcher


class StridePerCore(StridePrefetcher):
    """gem5's stride prefetcher, with its tables for several cores kept apart."""

    type = "StridePerCore"
    cxx_header = "gem5/policies/stride_per_core.hh"
    cxx_class = "gem5::prefetch::StridePerCore"
