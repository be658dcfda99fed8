#ifndef __BUILTIN_COMMON_WARM_CACHES_HH__
#define __BUILTIN_COMMON_WARM_CACHES_HH__

#include <optional>
#include <vector>

#include "builtin/common/coherence.hh"
#include "builtin/common/stride_prefetcher.hh"

namespace cryptoguard::builtin
{

/**
 * The tags of all of a machine's caches, for accesses that take no time. A
 * machine copies them when its timing starts.
 */
class WarmCaches
{
  public:
    /** What has left the last cache: a line, or a part that is written. */
    struct Traffic
    {
        Extent extent;
        bool write, instruction;
        /** The core that waits for it, if one does. */
        std::optional<uint8_t> core{};
    };

    struct L1s
    {
        Cache code, data;
    };

    static L1s l1sOf(const MachineSpec &spec)
    {
        const Bytes line(spec.line_bytes);
        return {{spec.icache, line}, {spec.dcache, line}};
    }

    explicit WarmCaches(const MachineSpec &spec);
    /** One that plays a trace of misses has no caches. */
    void addCore(const MachineSpec &spec, bool has_caches);
    /** Once it has all its cores. */
    void shareMemory(const MachineSpec &spec);

    void access(unsigned core, uint64_t pc, Address line, Cpu::Need need);
    /** Whatever an instruction asks of memory. */
    void take(unsigned core, const Instruction &in);

    std::vector<std::optional<L1s>> cores;
    OuterLevels<OuterCache> outer;
    /** If the owner gives it one, each line that it wants comes at once. */
    std::optional<StridePrefetcher> prefetcher;
    /** It grows until the owner clears it. */
    std::vector<Traffic> traffic;

  private:
    /** Returns the state in which the line comes. */
    uint64_t read(size_t depth, unsigned core, Address line, Cpu::Need need,
                  bool prefetches = false);
    uint64_t readShared(unsigned core, Address line, Cpu::Need need);
    void evict(size_t depth, unsigned core, Tag tag);
    void prefetch(unsigned core);

    const Bytes lineSize;
    std::optional<Coherence> coherence;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_WARM_CACHES_HH__
