#ifndef __MEM_CRYPTO_GUARD_CORE_TIMING_WATCH_HH__
#define __MEM_CRYPTO_GUARD_CORE_TIMING_WATCH_HH__

#include <array>

#include "mem/crypto_guard/core/conditions.hh"
#include "mem/crypto_guard/core/config.hh"
#include "mem/crypto_guard/core/timing/host.hh"

namespace cryptoguard
{

/**
 * Keeps a scheme's conditions up to date, and says when its epochs end. The
 * scheme's clock runs with the host's, but only between start() and stop().
 */
class Watch
{
  public:
    /** @param epoch Zero if there are none. The rest outlive this. */
    Watch(const Config &config, const Host &host, Conditions &conditions,
          Ticks epoch);

    /** Times in these calls are the host's. */
    void start(Ticks now);
    void stop() { running = counting = false; }
    /** While it is stopped: so much time passes, and traffic counts. */
    void pass(Ticks span);

    /** It is Never while the clock is stopped. */
    Ticks nextEpoch() const
    {
        return running && epoch.count ? startedAt + (epochEnd - startedFrom)
                                      : Never;
    }
    /** Whether one has ended in the time that has passed. */
    bool hasPassedAnEpoch() const { return epoch.count && epochEnd <= time; }
    void endEpoch();

    void arrive(const Access &access);
    void count(const Plan &plan);
    void count(Extent extent, bool write);

  private:
    /** The window moves on by one of so many parts at a time. */
    static constexpr size_t Parts = 8;

    /** Of the memory, and of the two ways of its link. */
    struct Busy
    {
        double memory = 0;
        std::array<double, 2> link{};
    };

    void moveTo(Ticks when);

    const Host &host;
    Conditions &conditions;
    const Ticks epoch, part;
    const double linkTicksPerByte;

    bool running = false, counting = false;
    /** The host's time at the last start, and the scheme's. */
    Ticks startedAt, startedFrom;
    Ticks time, epochEnd;
    /** A ring: the part in hand, and the whole window before it. */
    std::array<Busy, Parts + 1> parts{};
    uint64_t current = 0;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_TIMING_WATCH_HH__
