#ifndef __BUILTIN_RISCV_CODE_CACHE_HH__
#define __BUILTIN_RISCV_CODE_CACHE_HH__

#include <array>
#include <unordered_map>
#include <vector>

#include "builtin/common/address_space.hh"
#include "builtin/riscv/protection.hh"
#include "machine/devices/board.hh"

namespace cryptoguard::builtin
{

using riscv::Operation;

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
        const Operation *&block = recent[pc / 2 % Recent + modeAt];
        return block && block->pc == pc ? block : block = find(pc);
    }
    /** One of at most so many instructions. It lasts until the next call. */
    const Operation *shortBlockAt(uint64_t pc, unsigned most);

    /**
     * A copy of an operation, with what is left of its instruction, and no
     * more. It lasts until the next call.
     */
    const Operation *restOf(const Operation *op);

    /** User mode has blocks of its own, since it may not fetch as much. */
    void setUserMode(bool user) { modeAt = user ? Recent : 0; }
    bool hasCodeIn(Address frame) const { return frames.count(frame.value); }

    /** These two set `stale` if a block is no longer what memory holds. */
    void written(Extent extent);
    void checkMappings();

    bool stale = false;
    /** Set when another frame has code, until the owner clears it. */
    bool hasNewFrame = false;
    /** Set for firmware, before any block is built. */
    Board *board = nullptr;
    const Protection *protection = nullptr;

  private:
    static constexpr size_t Recent = 4096;

    /** The part of a frame that was decoded. */
    struct Frame
    {
        uint64_t page;
        Address first, end;
    };

    const Operation *find(uint64_t pc);
    /** Whether firmware can fetch a halfword, at the speed of that memory. */
    bool canFetch(uint64_t address, const Firmware::Memory *like) const;
    void build(std::vector<Operation> &block, uint64_t pc, unsigned most);
    /** The halfword at an address, which it sets to the physical one. */
    uint32_t read(uint64_t address, Address &physical);

    AddressSpace &space;
    Bytes grain;
    std::unordered_map<uint64_t, std::vector<Operation>> blocks;
    std::array<const Operation *, 2 * Recent> recent{};
    size_t modeAt = 0;
    std::vector<Operation> shortBlock, rest;
    std::unordered_map<uint64_t, Frame> frames;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_CODE_CACHE_HH__
