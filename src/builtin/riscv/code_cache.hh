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

    /** Drop every block. With no grain, new ones have only their first Fetch.
     */
    void restart(Bytes fetch_grain);

    /** These two throw BadAddress. */
    const Operation *blockAt(uint64_t pc)
    {
        const Operation *&block = recent[pc / 2 % recent.size()];
        return block && block->pc == pc ? block : block = find(pc);
    }
    /** A block of one instruction, which lasts until the next call. */
    const Operation *instructionAt(uint64_t pc);

    bool hasCodeIn(Address frame) const { return frames.count(frame.value); }
    /** Rises whenever another frame has. */
    size_t codeFrames() const { return frames.size(); }

    /** These two set `stale` if a block is no longer what memory holds. */
    void written(Extent extent);
    void checkMappings();

    bool stale = false;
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
    std::vector<Operation> single;
    std::unordered_map<uint64_t, Frame> frames;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_CODE_CACHE_HH__
