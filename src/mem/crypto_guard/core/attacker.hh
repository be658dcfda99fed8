#ifndef __MEM_CRYPTO_GUARD_CORE_ATTACKER_HH__
#define __MEM_CRYPTO_GUARD_CORE_ATTACKER_HH__

#include <deque>
#include <map>
#include <random>
#include <unordered_map>
#include <vector>

#include "mem/crypto_guard/core/scheme.hh"

namespace cryptoguard
{

/**
 * Changes off-chip memory while a guest runs.
 *
 * A trial is scored, by the scheme's own check, when its group is fetched, and
 * is then undone. The scheme reaches memory through this object, so a trial
 * whose bytes it touches for any other reason is undone first, and not scored.
 */
class Attacker : public Memory
{
  public:
    Attacker(const Config &config, Memory &memory, Counters &counters);

    void aimAt(Scheme &target) { scheme = &target; }

    void read(Extent extent, uint8_t *bytes) override;
    void write(Extent extent, const uint8_t *bytes) override;

    /** Memory is seen only by accesses, so a script can wait for the next. */
    void beforeAccess(Ticks now);
    void beforeLoad(Group group, Plan &plan);
    void beforeStore(Group group);
    void afterAccess(Group group, bool stored, Ticks now);

  private:
    struct Patch
    {
        Extent extent;
        std::vector<uint8_t> bytes;
    };
    using Patches = std::vector<Patch>;

    struct Trial
    {
        Patches originals;
        Ticks plantedAt;
    };

    /** What a group held, and how many write-backs ago. */
    struct Copy
    {
        Patches patches;
        uint64_t age;
    };

    bool draw();
    bool finished() const;
    Patch copyOf(Extent extent);
    Patches spoofed(Group group);
    Patches relocated(Group group);
    void plant(Group group, const Patches &forged, Ticks now);
    void undo(uint64_t group_index);
    /** Undo the trials that changed an extent, but for one being scored. */
    void uncover(Extent extent);

    const Config &config;
    Memory &memory;
    Counters &counters;
    Scheme *scheme = nullptr;
    std::mt19937_64 random;

    /** By group index. */
    std::unordered_map<uint64_t, Trial> trials;
    std::unordered_map<uint64_t, Copy> copies;
    /** Each changed extent by its end, with its start and its group's index.
     */
    std::map<Address, std::pair<Address, uint64_t>> changed;
    /** Sources for a relocation. */
    std::deque<Group> recent;

    std::optional<uint64_t> scoring;
    bool changeWasRead = false;
    bool scriptPending;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_ATTACKER_HH__
