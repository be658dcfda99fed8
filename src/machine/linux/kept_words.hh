#ifndef __MACHINE_LINUX_KEPT_WORDS_HH__
#define __MACHINE_LINUX_KEPT_WORDS_HH__

#include <cstdint>
#include <map>

namespace cryptoguard
{

/** What Linux keeps for processes and threads. Checkpoints hold the keys. */
class KeptWords
{
  public:
    enum Structure : uint64_t
    {
        // Of a process. The first two are followed by one for each resource,
        // and for each signal.
        Limits = 0,
        Actions = 0x100,
        Slept = 0x200,
        CreationMask,
        SharesMemory,
        RandomSeed,
        // Of a thread.
        Blocked = 0x300,
        BlockedBeforeWait,
        SignalStack,
        End
    };

    uint64_t get(uint64_t owner, uint64_t structure, unsigned word = 0,
                 uint64_t at_first = 0) const
    {
        const auto found = all.find(key(owner, structure, word));
        return found == all.end() ? at_first : found->second;
    }

    uint64_t &at(uint64_t owner, uint64_t structure, unsigned word = 0)
    {
        return all[key(owner, structure, word)];
    }

    /** The structures from the first, up to but not including the end. */
    void copy(uint64_t from, uint64_t to, uint64_t first, uint64_t end)
    {
        for (auto each = all.lower_bound(key(from, first, 0));
             each != all.end() && each->first < key(from, end, 0); ++each)
            all[each->first - key(from, 0, 0) + key(to, 0, 0)] = each->second;
    }

    std::map<uint64_t, uint64_t> all;

  private:
    static uint64_t key(uint64_t owner, uint64_t structure, unsigned word)
    {
        return owner << 16 | structure << 4 | word;
    }
};

} // namespace cryptoguard

#endif // __MACHINE_LINUX_KEPT_WORDS_HH__
