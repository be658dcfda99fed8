#ifndef __MEM_CRYPTO_GUARD_CORE_TIMING_ENGINE_HH__
#define __MEM_CRYPTO_GUARD_CORE_TIMING_ENGINE_HH__

#include <string>

#include "mem/crypto_guard/core/config.hh"
#include "mem/crypto_guard/core/plan.hh"

namespace cryptoguard
{

enum class Unit : uint8_t
{
    Aes,
    Hash
};

constexpr size_t UnitCount = 2;

/** What a step takes of an engine. With no interval, it takes no unit. */
struct Cost
{
    Unit unit = Unit::Aes;
    /** Until its result is there. */
    Cycles latency;
    /** Until its unit takes another step. */
    Cycles interval;
    /** Its job's issue interval, if it is that job's first step. */
    Cycles busy;
};

/** What a step has an engine compute, which sets its energy. */
struct Effort
{
    uint64_t cipherSteps = 0, hashProducts = 0;
};

/** Work that goes through one unit and then another. */
struct Job
{
    Cost first, second;

    Cycles latency() const { return first.latency + second.latency; }
    Cycles interval() const { return first.busy; }
};

/** How many cycles the cryptography takes. docs/engines.md has the formulas.
 */
class Engine
{
  public:
    explicit Engine(const Config &config)
        : config(config), fixed(config.fixedLatency())
    {}

    /** Split at the point where it needs the data. */
    Job message(uint64_t blocks, bool masked = true) const;

    /** Of a step that uses the engine. */
    Cost costOf(const Step &step) const;
    Effort effortOf(const Step &step) const;

  private:
    struct Timing
    {
        double total, afterData, busiestUnit;
    };

    Timing timingOf(uint64_t blocks, bool masked) const;
    Effort effortOf(Message message) const;
    Cost pads(Message message) const;
    Cost repeated(Job job, uint64_t count, bool overlapped) const;
    Job node(uint64_t blocks) const;
    Cost alone(Unit unit, double latency, double occupancy) const;
    Job chain(Cost first, Cost second, double busiest_unit) const;
    Unit hashUnit() const;

    Timing galoisCounterMode(uint64_t blocks, bool masked) const;
    Timing counterWithCbcMac(uint64_t blocks) const;
    Timing matrixCompressedCcm(uint64_t blocks) const;
    Timing xts(uint64_t blocks) const;
    Timing counterMode(uint64_t cipher_blocks) const;
    Timing ascon(uint64_t blocks) const;

    double aes(uint64_t blocks, uint64_t cores) const;
    double aesOccupancy(uint64_t blocks) const;
    double ghash(uint64_t blocks) const;
    double ghashTail() const;
    Cycles interval(Cycles latency, double busiest_unit) const;

    const Config config;
    const std::optional<Cycles> fixed;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_TIMING_ENGINE_HH__
