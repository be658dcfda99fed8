// The DRAM model alone.

#ifndef __BUILTIN_PYTHON_DRAM_BINDING_HH__
#define __BUILTIN_PYTHON_DRAM_BINDING_HH__

#include <array>

#include "builtin/dram/dram.hh"
#include "builtin/dram/part.hh"
#include "pybind11/pybind11.h"
#include "pybind11/stl.h"

namespace cryptoguard::builtin
{

/**
 * Sends each request (a gap, an address, a size, and whether it writes) that
 * gap after the one before was accepted, as gem5's traffic generator does.
 * @return When the last was accepted, and the sum of the reads' latencies.
 */
inline std::pair<uint64_t, uint64_t>
driveDram(const std::string &part, unsigned channels, uint64_t line,
          const std::vector<std::array<uint64_t, 4>> &requests)
{
    // A read's token is the time at which it was sent.
    struct : Dram::Listener
    {
        void ends(uint64_t token, Ticks when) override
        {
            if (Ticks(token) != Never)
                sum += when - Ticks(token);
        }
        Ticks sum;
    } latencies;

    Dram dram(part, channels, Bytes(line), latencies);
    Ticks now;
    for (const auto &[gap, address, bytes, write] : requests) {
        now += Ticks(gap);
        dram.submit({Address(address), Bytes(bytes)}, write,
                    (write ? Never : now).count, now);
        for (; dram.isBlocked(); dram.step())
            now = dram.next();
    }
    while (dram.next() != Never)
        dram.step();
    return {now.count, latencies.sum.count};
}

inline void
bindDram(pybind11::module_ &module)
{
    module.def("drive_dram", driveDram);
    module.def("dram_ticks_per_byte", [](const std::string &name) {
        const DramPart part = dramPart(name);
        return part.peakTicks() / double(part.burst.count * part.buses);
    });
}

} // namespace cryptoguard::builtin

#endif // __BUILTIN_PYTHON_DRAM_BINDING_HH__
