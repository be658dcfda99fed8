#ifndef __BUILTIN_RISCV_CODE_CACHE_HH__
#define __BUILTIN_RISCV_CODE_CACHE_HH__

#include <array>
#include <unordered_map>
#include <vector>

#include "builtin/common/address_space.hh"
#include "builtin/riscv/operation.hh"
#include "machine/devices/board.hh"

namespace cryptoguard::builtin
{

/**
 * The guest's code, decoded once into blocks. A block runs on past branches
 * that are not taken. It starts with a Fetch, has another wherever the caches
 * must hear of one, and knows the cycles up to each of its operations.
 */
class CodeCache
{
  public:
    static constexpr unsigned MostInstructions = 32;

    explicit CodeCache(AddressSpace &space) : space(space) {}

    /**
     * Drop the blocks, if they are stale or have another grain. With no grain,
     * a block has only its first Fetch.
     */
    void renew(Bytes fetch_grain);

    /** These two throw BadAddress. */
    const Operation *blockAt(uint64_t pc)
    {
        const Operation *&block = recent[pc / 2 % recent.size()];
        return block && block->pc == pc ? block : block = find(pc);
    }
    /** One of at most so many instructions. It lasts until the next call. */
    const Operation *shortBlockAt(uint64_t pc, unsigned most);

    bool hasCodeIn(Address frame) const { return frames.count(frame.value); }

    /** These two set `stale` if a block is no longer what memory holds. */
    void written(Extent extent);
    void checkMappings();

    bool stale = false;
    /** Set when another frame has code, until the owner clears it. */
    bool hasNewFrame = false;
    /** Set for firmware, before any block is built. */
    Board *board = nullptr;

  private:
    /** The part of a frame that was decoded. */
    struct Frame
    {
        uint64_t page;
        Address first, end;
    };

    const Operation *find(uint64_t pc);
    Operation decodeAt(uint64_t pc, uint32_t word) const;
    void build(std::vector<Operation> &block, uint64_t pc, unsigned most);
    /** The halfword at an address, which it sets to the physical one. */
    uint32_t read(uint64_t address, Address &physical);

    AddressSpace &space;
    Bytes grain;
    std::unordered_map<uint64_t, std::vector<Operation>> blocks;
    std::array<const Operation *, 4096> recent{};
    std::vector<Operation> shortBlock;
    std::unordered_map<uint64_t, Frame> frames;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_CODE_CACHE_HH__
