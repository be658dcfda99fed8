#include "gem5/linux/random_frames.hh"

#include "base/intmath.hh"
#include "cpu/thread_context.hh"
#include "machine/linux/placement.hh"
#include "mem/page_table.hh"
#include "sim/process.hh"
#include "sim/se_workload.hh"
#include "sim/system.hh"

namespace gem5
{

namespace
{

/** Reaches the allocator of any ISA's workload. */
struct Allocator : SEWorkload
{
    /** Leave it only addresses that no memory has, so that it can be handed
     * any frame that is freed. */
    static void disarm(SEWorkload &workload, Addr page_bytes)
    {
        MemPools &pools = workload.*&Allocator::memPools;
        pools = MemPools(floorLog2(page_bytes));
        pools.populate({RangeSize(Addr(1) << 60, Addr(1) << 60)});
    }
};

} // anonymous namespace

class RandomFrames::PageTable final : public EmulationPageTable
{
  public:
    PageTable(RandomFrames &frames, const Process &process, unsigned core)
        : EmulationPageTable(*process.pTable), frames(frames),
          workload(*process.seWorkload), core(core),
          memory(process.system->params().mem_ranges.at(0))
    {}

    void map(Addr vaddr, Addr, int64_t size, uint64_t flags) override
    {
        for (Addr page = vaddr; page < vaddr + size; page += _pageSize) {
            const Entry *old = lookup(page);
            EmulationPageTable::map(page, old ? old->paddr : take(page),
                                    _pageSize, flags);
        }
    }

    void unmap(Addr vaddr, int64_t size) override
    {
        for (Addr page = vaddr; page < vaddr + size; page += _pageSize)
            frames.used.erase(lookup(page)->paddr);
        EmulationPageTable::unmap(vaddr, size);
        Allocator::disarm(workload, _pageSize);
    }

    void unserialize(CheckpointIn &cp) override
    {
        EmulationPageTable::unserialize(cp);
        for (const auto &[page, entry] : pTable)
            frames.used.insert(entry.paddr);
    }

  private:
    Addr take(Addr page)
    {
        const uint64_t count = memory.size() / _pageSize;
        fatal_if(frames.used.size() == count, "Out of memory");
        const auto address = [&](uint64_t frame) {
            return memory.start() + frame * _pageSize;
        };
        return address(cryptoguard::randomFrame(
            frames.seed, core, page, count, [&](uint64_t frame) {
                return frames.used.insert(address(frame)).second;
            }));
    }

    RandomFrames &frames;
    SEWorkload &workload;
    const unsigned core;
    const AddrRange memory;
};

void
RandomFrames::regProbePoints()
{
    for (ThreadContext *tc : params().system->threads) {
        Process &process = *tc->getProcessPtr();
        if (dynamic_cast<PageTable *>(process.pTable))
            continue;
        delete std::exchange(process.pTable,
                             new PageTable(*this, process, tc->contextId()));
        Allocator::disarm(*process.seWorkload, process.pTable->pageSize());
    }
}

void
RandomFrames::serialize(CheckpointOut &cp) const
{
    SERIALIZE_SCALAR(seed);
}

void
RandomFrames::unserialize(CheckpointIn &cp)
{
    UNSERIALIZE_SCALAR(seed);
}

} // namespace gem5
