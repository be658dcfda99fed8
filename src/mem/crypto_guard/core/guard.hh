#ifndef __MEM_CRYPTO_GUARD_CORE_GUARD_HH__
#define __MEM_CRYPTO_GUARD_CORE_GUARD_HH__

#include <functional>
#include <iosfwd>
#include <memory>

#include "mem/crypto_guard/core/accounting.hh"
#include "mem/crypto_guard/core/attacker.hh"
#include "mem/crypto_guard/core/power_cuts.hh"
#include "mem/crypto_guard/core/scheme.hh"
#include "mem/crypto_guard/core/timing/watch.hh"

namespace cryptoguard
{

/**
 * The data side of the guard. An access takes effect at once, and leaves its
 * cost in a plan for a Scheduler to time. Accesses therefore see each other in
 * the order of their arrival, whatever the memory below reorders.
 *
 * A call with no Access is functional. Any may throw Halt.
 */
class Guard
{
  public:
    /** @throws ConfigError */
    Guard(const Config &config, Memory &memory);

    void read(Extent extent, uint8_t *bytes, Access *access,
              bool instruction = false);
    void write(Extent extent, const uint8_t *bytes, Access *access);

    /** As read() and write(), for a scheme whose ageing needs no bytes. */
    void age(Extent extent, bool write, Access *access, bool instruction);

    /** Read, change and write back bytes that lie in one line. */
    void modify(Extent extent, Access *access,
                const std::function<void(uint8_t *)> &change);

    /**
     * Tell the scheme that the program has flushed a line which was not dirty.
     * Returns whether that left anything to time.
     */
    bool flushLine(Extent extent, Access &access);

    /** Give it a watch, if its scheme has any use for one. */
    void watchOver(const Host &host);
    /** When the host must next call endEpoch(), or Never. */
    Ticks nextEpoch() const { return watch ? watch->nextEpoch() : Never; }
    /** Returns whether that left anything to time. */
    bool endEpoch(Access &access);

    /** Plan a write that memory will drop: that of a clean line. */
    void passWrite(Extent extent, Access &access);

    /**
     * Encrypt, where it lies, plaintext that memory held before there was a
     * guard. A group of zeros stays unwritten, and so reads as zeros.
     */
    void adopt(Extent extent, const uint8_t *plain);

    /** For a host that times one plan under several accountings. */
    void leaveAccountingToHost() { accounting.reset(); }

    Scheme &protection() const { return *scheme; }

    void flush() { scheme->flush(); }

    /** One JSON object on a line for each written group. */
    void dump(std::ostream &out);

    /** The on-chip state, after a flush. */
    void save(std::ostream &out) const;
    /** @throws ConfigError if the state is another guard's. */
    void restore(std::istream &in);

    const Config config;
    Counters counters;
    /** Its host starts and stops it. */
    std::optional<Watch> watch;

  private:
    /** Calls visit(piece, offset) for each part that lies in one group. */
    template <typename Visit>
    void forEachPiece(Extent extent, Visit visit);

    template <typename Change>
    bool update(Extent piece, bool overwrites, Access *access, Change change);
    bool readPieces(Extent extent, uint8_t *bytes, Access *access,
                    bool charged);
    void load(Group group, uint8_t *plain, Access *access, bool charged);
    void begin(Access *access);
    bool bookUnasked(Extent extent, Bytes span, Access &access);
    void finish(Extent extent, Access &access, bool charged);
    void book(Extent extent, Access &access, bool charged);

    Memory &memory;
    const bool costsNothing, protectCode;
    /** Zero, unless tags are inline. */
    Bytes trailer;
    std::optional<Accounting> accounting;
    std::unique_ptr<Attacker> attacker;
    std::unique_ptr<PowerCuts> powerCuts;
    std::unique_ptr<Scheme> scheme;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_GUARD_HH__
