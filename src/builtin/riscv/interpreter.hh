#ifndef __BUILTIN_RISCV_INTERPRETER_HH__
#define __BUILTIN_RISCV_INTERPRETER_HH__

#include <array>
#include <atomic>
#include <optional>

#include "builtin/riscv/code_cache.hh"
#include "builtin/riscv/floats.hh"
#include "builtin/riscv/stored_bytes.hh"

namespace cryptoguard::builtin
{

/** All of a core that an instruction on a wrong path may change. */
struct Context
{
    /** The FS field of firmware's mstatus. */
    static constexpr unsigned FloatsOff = 0, FloatsDirty = 3;

    std::array<uint64_t, Operation::Registers> registers{};
    /** The flags of floating point, and the rounding mode above them. */
    uint32_t fcsr = 0;
    unsigned floatState = FloatsOff;
    uint64_t pc = 0, instructions = 0;
    /** After a trap or an exception, the instruction that caused it. */
    uint64_t lastPc = 0;

    /** What an LR has seen. The SC fails if another thread has changed it. */
    struct Reservation
    {
        uint64_t address, value, stamp;
    };
    std::optional<Reservation> reserved;
};

/** An access whose pages have frames. */
struct Transfer
{
    uint64_t address;
    /** Of its first and its last byte, which may be on two pages. */
    Address first, last;
    /** It is zero for a conditional store that fails. */
    unsigned size;
    bool write;
    /** If set, it is aligned and has no fault. */
    bool plain = false;
    /** Zero unless its memory is on chip. */
    unsigned onChipCycles = 0;
    /** How many pages it is the first to touch. */
    unsigned faults = 0;
};

/** Executes a guest's instructions, for a Watcher of execute.hh. */
class Interpreter : public Context
{
  public:
    /**
     * @param written Told of each write that passes no cache.
     * @param frames If set, other processes draw on them too.
     */
    Interpreter(HostMemory &memory, std::function<void(Extent)> written,
                std::shared_ptr<FramePool> frames = nullptr);

    /**
     * Go on until `instructions` has reached `limit`. Or stop after one that
     * is not this class's to execute, and return its bits.
     *
     * @param fetch_grain The watcher hears of a fetch that leaves so many
     * bytes.
     * @throws BadAddress, Failure
     */
    template <typename W>
    std::optional<uint32_t> run(W watcher, Bytes fetch_grain);
    /** The same, with no watcher. Its stores are kept for endSkipping(). */
    std::optional<uint32_t> skip();
    void endSkipping();
    /** Go on from a block, as far as run() might. A wrong path has a copy. */
    template <typename W>
    std::optional<uint32_t> execute(W watcher, const Operation *op,
                                    Context *copy = nullptr);

    /** Whether the next block, or the one in hand, could pass the limit. */
    bool isNearLimit() const
    {
        return instructions + CodeCache::MostInstructions >
               limit.load(std::memory_order_relaxed);
    }

    /** Whether a block could be had there, with no page given a frame. */
    bool canDecodeAt(uint64_t at)
    {
        return !code.stale && space.peek(at) && space.peek(at + 2);
    }

    /** Between runs, after a page has lost its frame. */
    void forgetTranslations();
    /** From now on it runs firmware. Both outlive this. */
    void runOn(Board &given, const Protection &rules)
    {
        board = code.board = &given;
        protection = code.protection = &rules;
    }
    /** Between runs, after firmware's rights to data have changed. */
    void forgetRights() { translations = {}; }
    /** Where an address of firmware's lies, if the caches serve it. */
    std::optional<Address> offChipAt(uint64_t address) const
    {
        const Firmware::Memory *memory = board->firmware.memoryAt(address);
        if (!memory || memory->isOnChip())
            return std::nullopt;
        return Address(memory->physicalOf(address));
    }
    bool runsFirmware() const { return board; }
    /** Returns false if it is none of the CSRs that a process has. */
    bool executeCsr(const Operation &op);

    AddressSpace space;
    CodeCache code;
    /**
     * Another thread may set it to zero. The run then ends by the next jump,
     * or after an access that gives a page its frame.
     */
    std::atomic<uint64_t> limit = 0;
    /** A word that an atomic has changed from zero, as one does to a lock. */
    std::optional<Extent> claimed;
    /** What it last left to its caller, until a block is next built. */
    const Operation *trapped = nullptr;
    /** The pc of the last Stop, until the owner clears it. */
    std::optional<uint64_t> stoppedAt;

  private:
    struct Skipping;
    struct Translation
    {
        /** No masked address is equal to the default. */
        uint64_t page = PageSize - 1;
        uint64_t offset = 0;
    };
    /** They go by an address as it was calculated, before it is narrowed. */
    struct Translations
    {
        static constexpr size_t Slots = 1024;
        static size_t slotOf(uint64_t at) { return at / PageSize % Slots; }

        std::array<Translation, Slots> pages;
        std::array<uint16_t, Slots> onChipCycles{};
    };

    uint64_t narrowed(uint64_t value) const
    {
        return board ? board->firmware.narrowed(value) : value;
    }
    uint64_t widened(uint64_t value) const
    {
        return board ? board->firmware.widened(value) : value;
    }

    const Operation *firstBlock(Bytes fetch_grain, uint64_t most);
    const Operation *blockAt(uint64_t target, const Operation &from)
    {
        lastPc = from.pc;
        return protect(code.blockAt(target));
    }
    /** Once a block is decoded, no store to its frame is done in line. */
    const Operation *protect(const Operation *block)
    {
        if (std::exchange(code.hasNewFrame, false))
            translations[true] = {};
        return block;
    }

    /** Whether firmware's access is to a memory, which it may make. */
    bool mayReach(uint64_t address, unsigned size, bool write) const
    {
        return board->memoryFor(address, size, write) &&
               protection->allows(address, size,
                                  write ? Protection::Write
                                        : Protection::Read);
    }
    /** Whether an atomic of firmware's is left to the caller. */
    bool refuses(const Operation &atomic) const;
    Transfer reach(const Operation &op, uint64_t address, unsigned size,
                   bool write);
    /** Store the low bytes of a value, or load them. Returns the value. */
    uint64_t move(const Transfer &transfer, bool write, uint64_t value);
    /** What an atomic finds, with its sign extended. */
    int64_t valueAt(const Transfer &transfer);
    uint64_t &stampOf(uint64_t address)
    {
        return stamps[address / 8 % stamps.size()];
    }
    Transfer reachAtomically(const Operation &op);
    void finishAtomic(const Operation &op, const Transfer &transfer);

    const std::function<void(Extent)> written;
    StoredBytes stored;
    /** Each counts the atomics that have written some words. */
    std::array<uint64_t, 251> stamps{};
    /** For each translation of stores. */
    std::array<StoredBytes::Page *, Translations::Slots> storedPages{};
    const Board *board = nullptr;
    const Protection *protection = nullptr;
    /** For loads, and for stores. */
    std::array<Translations, 2> translations;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_INTERPRETER_HH__
