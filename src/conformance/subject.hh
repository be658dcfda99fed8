#ifndef __CONFORMANCE_SUBJECT_HH__
#define __CONFORMANCE_SUBJECT_HH__

#include <functional>
#include <stdexcept>
#include <vector>

#include "conformance/surges.hh"
#include "mem/crypto_guard/core/guard.hh"

namespace cryptoguard::conformance
{

using Data = std::vector<uint8_t>;

/** The memory that the program sees, and the part that traffic goes to. */
constexpr uint64_t DataBytes = 256 << 10, BusyBytes = 32 << 10;
/** It is written often, so that its counter overflows. */
constexpr uint64_t HotLine = 4096;
/** Enough to take a split counter round twice, and an 8-bit one once. */
constexpr int LongLife = 300;

/** Bytes, each with their place in memory. */
using Patches = std::vector<std::pair<Extent, Data>>;

/** What a check throws. */
struct Fault : std::runtime_error
{
    using std::runtime_error::runtime_error;
};

inline void
expect(bool condition, const char *otherwise)
{
    if (!condition)
        throw Fault(otherwise);
}

Data randomData(Random &random, size_t size);

Data bytesIn(Memory &memory, Extent extent);
/** A group's data, its tag, and then its counters, as memory has them. */
Patches footprintIn(Memory &memory, const Scheme &scheme, Group group);

/**
 * Whether a read of a group fails while some extents hold other bytes.
 *
 * @param access Null for a functional read.
 */
bool refusesForgery(Guard &guard, Memory &memory, Group group,
                    const Patches &forged, Access *access);

/** The byte of which a secret is made. */
constexpr uint8_t Secret = 'S';
void expectNoSecretIn(const Data &stored);
/** Given two writes to one group, each with what it left in memory. */
void expectAnotherPad(const Data &first, const Data &first_stored,
                      const Data &second, const Data &second_stored);

/** Exactly the data and the tag zone that the scheme asked for. */
class WatchedMemory : public Memory
{
  public:
    explicit WatchedMemory(const Config &config);

    void read(Extent extent, uint8_t *out) override;
    void write(Extent extent, const uint8_t *in) override;
    /** @throws Fault unless the extent is inside. */
    uint8_t *at(Extent extent);

    Data bytes;
    /** Since the last timed access began. */
    std::vector<Extent> reads, writes;
};

struct Request
{
    Extent extent;
    bool isWrite, isTimed;
};

/** A guard under test, with a plain copy of what it should hold. */
struct Subject
{
    Subject(const Config &config, uint64_t seed);

    /** Lines or parts of one, and functional accesses of any length. */
    Request draw();
    Request line(uint64_t address, bool is_write) const;

    /**
     * Write random bytes, or read and compare with the copy.
     *
     * @param into Takes the plan, in place of `access`.
     */
    void perform(const Request &request, Access *into = nullptr);
    /** On the first line of its group. */
    void perform(const Move &move);
    void write(Extent extent, const Data &data, Access *into);
    void run(int requests);
    /** Write so many groups. Counters that share bits overflow in a crowd. */
    void writeFirst(uint64_t groups, bool timed = true);
    /** Read the busy part, or with `all` every line that was ever written. */
    void readBack(bool all = false);

    /**
     * Take one surge after another, and start again after each.
     *
     * @param successor Makes a new guard that should hold this one's data.
     */
    static void outlastSurges(
        const Config &config, uint64_t seed,
        const std::function<std::unique_ptr<Subject>(Subject &)> &successor);

    /** That a plan has a transfer for all that memory has seen of late. */
    void expectCharged(const Plan &plan);

    /** A timed access with nothing else in flight. */
    Access *alone() { return access.behind(0); }
    Group groupAt(uint64_t address) const;
    Data stored(Extent extent);
    Patches stored(Group group);
    /** Make this one's memory and on-chip state those of another. */
    void restoreFrom(Subject &other);

    WatchedMemory memory;
    Guard guard;
    Data shadow;
    Random random;
    Arrivals access;
    /** Whether the plan at the end of an epoch must pay for its traffic. */
    bool checksEpochs = false;

  private:
    bool covers(Op op, Extent extent, const Plan &plan) const;

    /** Whether a group's tag comes and goes with its data. */
    bool tagsWithData;
};

} // namespace cryptoguard::conformance

#endif // __CONFORMANCE_SUBJECT_HH__
