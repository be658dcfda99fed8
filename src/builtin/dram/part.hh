#ifndef __BUILTIN_DRAM_PART_HH__
#define __BUILTIN_DRAM_PART_HH__

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard::builtin
{

/** What the banks on some buses have done. */
struct DramUse
{
    /** Those that read, and those that write. */
    std::array<uint64_t, 2> bursts{};
    uint64_t activations = 0;
    /** The time for which each rank had a row open, summed. */
    Ticks active;
};

/** One supply of a device. Its currents are in mA, under JEDEC's names. */
struct Supply
{
    double volts, idd0, idd2n, idd3n, idd4r, idd4w, idd5;
};

/** A kind of DRAM with its controller's queues, for one data bus. */
struct DramPart
{
    /** The limits that let a bus keep its state in arrays and bit masks. */
    static constexpr unsigned MaxRanks = 2, MaxGroups = 8, MaxBanks = 32;

    /** Buses in a channel: HBM2's pseudo-channels. */
    unsigned buses = 1;
    /** Groups and banks are those of one rank. All are powers of two. */
    unsigned ranks = 1, groups = 1, banks = 1;
    Bytes burst, row;

    /** In bursts. */
    unsigned read_queue = 64, write_queue = 64;
    /** Bursts before the bus turns round, while both directions have work. */
    unsigned turn_bursts = 16;
    /** Whether a row closes even when no other row of its bank is wanted. */
    bool closes_rows = false;
    /** Channels take turns after so many bytes, or after a longer line. */
    Bytes stripe{64};
    /** Whether a channel's next stripe lies in its next bank, or in the same
     * row. */
    bool spreads_stripes = false;

    /** From a column command to its data, and from an activation to that. */
    Ticks tCL, tCWL, tRCD, tRCD_WR;
    /** Precharge, and its distance from an activation, read or write. */
    Ticks tRP, tRAS, tRTP, tWR;
    /** Between precharges and activations. _L is within a bank group. */
    Ticks tPPD, tRRD, tRRD_L, tFAW;
    /**
     * A burst's first beat to its last. LPDDR5 leaves a hole in it, where a
     * second burst may start after tBURST_MIN, and its group is busy longer.
     */
    Ticks tBURST, tBURST_MIN, tBURST_MAX, tCCD_L;
    /** Turning the bus round, and changing rank. */
    Ticks tRTW, tWTR, tWTR_L, tCS;
    Ticks tRFC, tREFI;

    /** Those of one rank. A part with no supplies has no known energy. */
    unsigned devices = 1;
    std::vector<Supply> supplies;

    /** A burst at the bus's own rate. Those that interleave come in pairs. */
    double peakTicks() const
    {
        return double(std::min(tBURST + tBURST_MIN, tBURST_MAX * 2).count) / 2;
    }
    /** @param elapsed The time of that use, summed over the buses. */
    double picojoules(const DramUse &use, Ticks elapsed) const;
};

/** @throws ConfigError */
DramPart dramPart(const std::string &name, bool stock = false);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_DRAM_PART_HH__
