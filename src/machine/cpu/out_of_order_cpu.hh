#ifndef __MACHINE_CPU_OUT_OF_ORDER_CPU_HH__
#define __MACHINE_CPU_OUT_OF_ORDER_CPU_HH__

#include "machine/cpu/cpu.hh"
#include "machine/cpu/issue.hh"
#include "machine/cpu/store_sets.hh"

namespace cryptoguard
{

/**
 * An out-of-order core, after gem5's O3. Each instruction gets a dispatch, a
 * finish and a retire time from those that it depends on. One that depends on
 * a miss gets them when that is answered. docs/out-of-order.md has the rules.
 */
class OutOfOrderCpu final : public Cpu
{
  public:
    OutOfOrderCpu(const CpuShape &shape, InstructionSource &source, Port &port,
                  uint64_t start);

  private:
    /** An instruction's dependences: three registers, and these. */
    enum : unsigned
    {
        OnStoreSet = 3,
        OnAlias,
        Dependences
    };
    /** A slot's place times 8, and one of its dependences. */
    using Link = uint32_t;
    static constexpr Link NoLink = ~Link(0);

    /** Instructions are numbered as they enter. A squash takes numbers back.
     */
    struct Slot
    {
        uint64_t number, dispatch, ready, finish, retire;
        /** It tells apart those that have had one number. */
        uint64_t serial;
        uint64_t address, pc;
        /** Of a load, the older store to its 16 bytes that finishes last, or
         * 0. A store's own count. */
        uint64_t store;
        /**
         * Of such a load, the store that has all its bytes, or 0. Of a store,
         * the one before it in `lastStores`.
         */
        uint64_t earlier;
        Instruction::Kind kind;
        uint8_t flags, waits;
        bool rarelyAliases;
        /** Those of its 16 that it reads or writes. */
        uint16_t bytes;
        Link firstWaiter;
        std::array<Link, Dependences> nextWaiter;
    };

    /** What to restore when the wrong path is squashed. */
    struct Speculation
    {
        /** The branch or the fault that began it, or 0. */
        uint64_t cause = 0;
        uint64_t loads, stores;
        uint8_t output;
        std::vector<std::pair<uint8_t, uint64_t>> producers;
        std::vector<Slot *> linked;
        std::vector<std::pair<uint64_t *, uint64_t>> replaced;
        InstructionSource::Run rest;
        bool corrected, exhausted;
    };

    void run() override;
    void waitUntil(uint64_t cycle) override { restartFetch(cycle); }
    void completed(const Access &access, uint64_t cycle) override;
    bool wants(const Access &access) const override
    {
        return at(access.number).serial == access.serial;
    }

    /** These return false if the instruction must wait for memory. */
    bool take(const Instruction &in);
    bool takeOther(const Instruction &in);
    bool fetchLine(const Instruction &in);

    void enter(const Instruction &in, uint64_t dispatch);
    void awaitInputs(const Instruction &in, Slot &slot);
    /** Returns when the producer finishes. */
    uint64_t dependOn(uint64_t producer, Slot &slot, unsigned dependence);
    void orderAccess(const Instruction &in, Slot &slot);
    /** Note the last store of some kind, until a squash. Returns the old. */
    uint64_t replace(uint64_t &last, uint64_t number);
    /** Look among the stores in flight, from that one back. */
    void findAlias(Slot &load, uint64_t number);
    void execute(Slot &slot);
    void load(Slot &slot, uint64_t issued);
    void wake(Slot &slot);
    void wakeAll(Slot &slot);
    void retire();
    bool hasRetired(uint64_t number);
    void startAtomic(const Slot &slot);
    void commitStore(const Slot &slot);

    void speculate(const Instruction &cause);
    bool followWrongPath();
    uint64_t squashCycle() const;
    void squash(uint64_t cycle);
    void restartFetch(uint64_t cycle);

    Slot &at(uint64_t number) { return slots[number & slotMask]; }
    const Slot &at(uint64_t number) const { return slots[number & slotMask]; }
    /** Older ones retired before the newest could enter. */
    bool inWindow(uint64_t number) const
    {
        return number + shape.window >= tail;
    }

    bool isWrong(const Slot &slot) const
    {
        return speculation.cause && slot.number > speculation.cause;
    }

    const unsigned loadQueue, storeQueue;
    std::vector<Slot> slots;
    const uint64_t slotMask;
    /** The first that has no retire time yet, and the next to enter. */
    uint64_t head, tail;
    uint64_t serial = 0;
    /** By register. A time may still be Unknown here once its slot has one. */
    std::array<uint64_t, 256> producers{}, readyAt{};
    std::vector<Slot *> woken;

    InstructionSource::Run rest;
    /** The cycle of the group that is being fetched, and its room. */
    uint64_t fetchCycle;
    unsigned fetchRoom = 0;
    bool justSquashed = false;
    /** Nothing more is dispatched before this. */
    uint64_t dispatchCycle;
    /** The serial of the fetch or the write-back that stops the front end. */
    uint64_t awaited = 0;
    /** That of the last atomic to be sent to the cache. */
    uint64_t lastAtomic = 0;

    Units units;
    FreeEntries issueQueue;

    /** Rings: each load's number, and when each store left its queue. */
    std::vector<uint64_t> loadNumbers, storesDone;
    uint64_t loads = 0, stores = 0;
    unsigned missingStores = 0;
    uint64_t lastStoreDone = 0;
    /** The newest store of those whose addresses hash alike. */
    std::array<uint64_t, 512> lastStores{};
    StoreSets storeSets;
    AliasRates aliasRates;

    Speculation speculation;
};

} // namespace cryptoguard

#endif // __MACHINE_CPU_OUT_OF_ORDER_CPU_HH__
