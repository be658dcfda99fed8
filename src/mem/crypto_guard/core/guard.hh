#ifndef __MEM_CRYPTO_GUARD_CORE_GUARD_HH__
#define __MEM_CRYPTO_GUARD_CORE_GUARD_HH__

#include <functional>
#include <iosfwd>
#include <memory>

#include "mem/crypto_guard/core/attacker.hh"
#include "mem/crypto_guard/core/scheme.hh"

namespace cryptoguard
{

/**
 * The data side of the guard. An access takes effect at once, and leaves its
 * cost in a plan for a Sequencer to time. Accesses therefore see each other in
 * the order of their arrival, whatever the memory below reorders.
 *
 * An access with no plan is functional. Any access may throw Halt.
 */
class Guard
{
  public:
    /** @throws ConfigError */
    Guard(const Config &config, Memory &memory);

    void read(Extent extent, uint8_t *bytes, Plan *plan,
              bool instruction = false);
    void write(Extent extent, const uint8_t *bytes, Plan *plan);

    /** Read, change and write back bytes that lie in one line. */
    void modify(Extent extent, Plan *plan,
                const std::function<void(uint8_t *)> &change);

    /** Plan a write that memory will drop: that of a clean line. */
    void passWrite(Extent extent, Plan &plan);

    void flush() { scheme->flush(); }

    /** One JSON object on a line for each written group. */
    void dump(std::ostream &out);

    /** The on-chip state, after a flush. */
    void save(std::ostream &out) const;
    /** @throws ConfigError if the state is another guard's. */
    void restore(std::istream &in);

    const Config config;
    Counters counters;

  private:
    /** Calls visit(piece, offset) for each part that lies in one group. */
    template <typename Visit>
    void forEachPiece(Extent extent, Visit visit);

    template <typename Change>
    bool update(Extent piece, bool overwrites, Plan *plan, Change change);
    void load(Group group, uint8_t *plain, Plan *plan, bool charged);
    void begin(Plan *plan);
    void finish(Extent extent, Plan &plan, bool charged);
    void count(const Transfer &transfer, bool is_read);

    Memory &memory;
    const bool baselineTraffic, protectCode;
    std::unique_ptr<Attacker> attacker;
    std::unique_ptr<Scheme> scheme;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_GUARD_HH__
