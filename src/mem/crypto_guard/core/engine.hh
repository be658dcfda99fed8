#ifndef __MEM_CRYPTO_GUARD_CORE_ENGINE_HH__
#define __MEM_CRYPTO_GUARD_CORE_ENGINE_HH__

#include <string>

#include "mem/crypto_guard/core/config.hh"
#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard
{

/** A job for the engine. */
struct Work
{
    /** Until its result is there. */
    Cycles latency;
    /** Until the engine takes the next job. */
    Cycles interval;

    Work &operator+=(Work other)
    {
        latency += other.latency;
        interval += other.interval;
        return *this;
    }
};

/** One message's work, split at the point where it needs the data. */
struct Job
{
    Work keyStream;
    Work rest;

    Work whole() const
    {
        Work sum = keyStream;
        return sum += rest;
    }
};

/** How many cycles the cryptography takes. docs/engines.md has the formulas.
 */
class Engine
{
  public:
    explicit Engine(const Config &config) : config(config) {}

    static std::string hardwareFor(const std::string &mode);

    /**
     * Encrypt or decrypt, and authenticate, some 16-byte blocks.
     *
     * @param masked Whether the tag's mask is an AES block of its own.
     */
    Job message(uint64_t blocks, bool masked = true) const;

    /** Hash a node of an integrity tree, and encrypt the hash. */
    Work node(uint64_t blocks) const;

    /** GHASH, or the CBC-MAC of CCM, with all its input at hand. */
    Cycles hash(uint64_t blocks) const;

  private:
    struct Timing
    {
        double total, afterData, busiestUnit;
    };

    Timing galoisCounterMode(uint64_t blocks, bool masked) const;
    Timing counterWithCbcMac(uint64_t blocks) const;
    Timing matrixCompressedCcm(uint64_t blocks) const;
    Timing xts(uint64_t blocks) const;

    double aes(uint64_t blocks, uint64_t cores) const;
    double aesOccupancy(uint64_t blocks) const;
    double ghash(uint64_t blocks) const;
    double ghashTail() const;
    Cycles interval(Cycles latency, double busiest_unit) const;

    const Config config;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_ENGINE_HH__
