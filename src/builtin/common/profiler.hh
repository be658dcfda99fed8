#ifndef __BUILTIN_COMMON_PROFILER_HH__
#define __BUILTIN_COMMON_PROFILER_HH__

#include <cstdint>
#include <utility>

#include "builtin/common/address_space.hh"
#include "builtin/common/measurement.hh"

namespace cryptoguard::builtin
{

/** Books some measure of waiting to the access that waited. */
class Profiler
{
  public:
    /** The address of an instruction fetch. */
    static constexpr uint64_t Fetch = 0;

    /** @param image_end Addresses above it are told apart only by page. */
    explicit Profiler(uint64_t image_end) : imageEnd(image_end) {}

    /** @param lag How many cycles have been waited by now. */
    void charge(int64_t lag, uint64_t pc, uint64_t address)
    {
        if (const int64_t added = lag - std::exchange(lastLag, lag)) {
            open.code[pc] += added;
            if (address == Fetch)
                open.fetches[pc] += added;
            open.data[address < imageEnd ? address : pageOf(address)] += added;
        }
    }

    void startCounting() { open = {}; }
    void keepCounts()
    {
        for (auto view : {&Profile::code, &Profile::data, &Profile::fetches}) {
            for (auto [address, cycles] : open.*view)
                (kept.*view)[address] += cycles;
        }
    }

    Profile kept;

  private:
    const uint64_t imageEnd;
    int64_t lastLag = 0;
    Profile open;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_PROFILER_HH__
