#include "builtin/dram/part.hh"

#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard::builtin
{

// Every figure is that of the class named, in src/mem/DRAMInterface.py of gem5
// v25.1, so that both hosts simulate the same memory. Only DDR5 departs.
namespace
{

template <typename... Times>
void
set(double nanoseconds, Times &...times)
{
    ((times = Ticks(uint64_t(nanoseconds * 1000 + 0.5))), ...);
}

/** DDR3_1600_8x8, after Micron's MT41J512M8. */
DramPart
ddr3()
{
    DramPart p;
    p.ranks = 2, p.banks = 8;
    p.burst = Bytes(64), p.row = Bytes(8192);
    p.read_queue = 32;
    set(13.75, p.tCL, p.tCWL, p.tRCD, p.tRCD_WR, p.tRP);
    set(35, p.tRAS), set(7.5, p.tRTP), set(15, p.tWR);
    set(6, p.tRRD, p.tRRD_L), set(30, p.tFAW);
    set(5, p.tBURST, p.tBURST_MIN, p.tBURST_MAX, p.tCCD_L);
    set(2.5, p.tRTW, p.tCS), set(7.5, p.tWTR, p.tWTR_L);
    set(260, p.tRFC), set(7800, p.tREFI);
    p.devices = 8, p.supplies = {{1.5, 55, 32, 38, 157, 125, 235}};
    return p;
}

/** DDR4_2400_8x8, after Micron's MT40A1G8. */
DramPart
ddr4()
{
    DramPart p;
    p.ranks = 2, p.groups = 4, p.banks = 16;
    p.burst = Bytes(64), p.row = Bytes(8192);
    p.write_queue = 128;
    set(14.16, p.tCL, p.tCWL, p.tRCD, p.tRCD_WR, p.tRP);
    set(32, p.tRAS), set(7.5, p.tRTP), set(15, p.tWR);
    set(3.332, p.tRRD), set(4.9, p.tRRD_L), set(21, p.tFAW);
    set(3.332, p.tBURST, p.tBURST_MIN, p.tBURST_MAX), set(5, p.tCCD_L);
    set(1.666, p.tRTW, p.tCS), set(5, p.tWTR, p.tWTR_L);
    set(350, p.tRFC), set(7800, p.tREFI);
    p.devices = 8;
    p.supplies = {{1.2, 48, 34, 43, 135, 123, 250}, {2.5, 3, 0, 3, 0, 0, 0}};
    return p;
}

/** DDR5_6400_4x8, after Micron's DDR5 core data sheet. */
DramPart
stockDdr5()
{
    DramPart p;
    p.groups = 8, p.banks = 32;
    p.burst = Bytes(64), p.row = Bytes(1024);
    p.closes_rows = true;
    set(14.375, p.tCL, p.tRCD, p.tRCD_WR, p.tRP), set(13.751, p.tCWL);
    set(32, p.tRAS), set(7.5, p.tRTP), set(30, p.tWR), set(0.908, p.tPPD);
    set(2.496, p.tRRD), set(5, p.tRRD_L), set(10, p.tFAW);
    set(2.496, p.tBURST, p.tBURST_MIN, p.tBURST_MAX), set(5, p.tCCD_L);
    set(1.716, p.tRTW), set(1, p.tCS);
    set(16.251, p.tWTR), set(23.751, p.tWTR_L);
    set(295, p.tRFC), set(3900, p.tREFI);
    p.devices = 4, p.supplies = {{1.1, 122, 92, 142, 530, 479, 277}};
    return p;
}

/**
 * Each of the four x8 devices has the page of 1 KiB that gem5 shares among
 * them, and gem5's write-to-read times count tCWL, which its controller adds
 * again. configs/system_builder.py corrects gem5's class likewise.
 */
DramPart
ddr5()
{
    DramPart p = stockDdr5();
    p.row = Bytes(4096);
    set(2.5, p.tWTR), set(10, p.tWTR_L);
    return p;
}

/**
 * The same at 4,800 MT/s and 40-39-39, under a server's controller. That is
 * ours, and docs/servers.md says what it was fitted to.
 */
DramPart
serverDdr5()
{
    DramPart p = ddr5();
    set(16.64, p.tCL), set(15.808, p.tCWL), set(16, p.tRCD, p.tRCD_WR, p.tRP);
    set(3.328, p.tRRD, p.tBURST_MAX), set(13.312, p.tFAW);
    p.closes_rows = false;
    p.stripe = Bytes(256), p.spreads_stripes = true;
    set(3.87, p.tBURST, p.tBURST_MIN);
    return p;
}

/** LPDDR5_6400_1x16_BG_BL32, after JEDEC's first LPDDR5 specification. */
DramPart
lpddr5()
{
    DramPart p;
    p.groups = 4, p.banks = 16;
    p.burst = Bytes(64), p.row = Bytes(2048);
    p.closes_rows = true;
    set(21.25, p.tCL, p.tCWL), set(18, p.tRCD, p.tRCD_WR, p.tRP);
    set(42, p.tRAS), set(4.59, p.tRTP), set(34, p.tWR), set(2.5, p.tPPD);
    set(5, p.tRRD, p.tRRD_L), set(20, p.tFAW);
    set(7.5, p.tBURST), set(2.5, p.tBURST_MIN);
    set(10, p.tBURST_MAX, p.tCCD_L);
    set(1.25, p.tRTW), set(2.5, p.tCS), set(6.25, p.tWTR), set(12, p.tWTR_L);
    set(210, p.tRFC), set(3900, p.tREFI);
    return p;
}

/** HBM_2000_4H_1x64, after the HBM2 specification, under gem5's HBMCtrl. */
DramPart
hbm2()
{
    DramPart p;
    p.buses = 2, p.groups = 4, p.banks = 16;
    p.burst = Bytes(32), p.row = Bytes(1024);
    p.closes_rows = true;
    p.turn_bursts = 64;
    set(18, p.tCL), set(7, p.tCWL), set(12, p.tRCD), set(6, p.tRCD_WR);
    set(14, p.tRP), set(28, p.tRAS), set(5, p.tRTP), set(14, p.tWR);
    set(4, p.tRRD), set(6, p.tRRD_L), set(16, p.tFAW);
    set(2, p.tBURST, p.tBURST_MIN, p.tBURST_MAX), set(3, p.tCCD_L);
    set(18, p.tRTW), set(4, p.tWTR), set(9, p.tWTR_L);
    set(220, p.tRFC), set(3900, p.tREFI);
    return p;
}

} // namespace

/**
 * By Micron's TN-41-01, as DRAMPower does in gem5: each command draws more
 * than the standby current for its length. A rank is active while it is
 * refreshed.
 */
double
DramPart::picojoules(const DramUse &use, Ticks elapsed) const
{
    const auto ns = [](Ticks time) { return double(time.count) / 1000; };
    const double all = ns(elapsed) * ranks, refreshes = all / ns(tREFI - tRP);
    const double active = ns(use.active) + refreshes * ns(tRFC - tRP);
    const double burst_ns = peakTicks() / 1000;
    double sum = 0;
    for (const Supply &s : supplies) {
        const double row =
            ns(tRAS) * (s.idd0 - s.idd3n) + ns(tRP) * (s.idd0 - s.idd2n);
        sum +=
            s.volts * (all * s.idd2n + active * (s.idd3n - s.idd2n) +
                       refreshes * ns(tRFC) * (s.idd5 - s.idd3n) +
                       double(use.activations) * row +
                       burst_ns * double(use.bursts[0]) * (s.idd4r - s.idd3n) +
                       burst_ns * double(use.bursts[1]) * (s.idd4w - s.idd3n));
    }
    return sum * devices;
}

DramPart
dramPart(const std::string &name, bool stock)
{
    const std::pair<const char *, DramPart (*)()> parts[] = {
        {"ddr3", ddr3},
        {"ddr4", ddr4},
        {"ddr5", stock ? stockDdr5 : ddr5},
        {"ddr5-4800", serverDdr5},
        {"lpddr5", lpddr5},
        {"hbm2", hbm2}};
    std::string known;
    for (const auto &[each, make] : parts) {
        if (name == each)
            return make();
        known += (known.empty() ? "" : ", ") + std::string(each);
    }
    throw ConfigError("no DRAM is called '" + name + "'; there are " + known);
}

} // namespace cryptoguard::builtin
