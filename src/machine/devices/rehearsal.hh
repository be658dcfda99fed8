#ifndef __MACHINE_DEVICES_REHEARSAL_HH__
#define __MACHINE_DEVICES_REHEARSAL_HH__

#include <array>
#include <map>
#include <vector>

#include "machine/devices/clock.hh"

namespace cryptoguard
{

class Board;

/**
 * Runs ahead on a copy of the core, to learn whether it only waits. It does if
 * it goes round a short loop that would never end while time stood still, and
 * would change nothing but counters and registers that no device heeds.
 */
class Rehearsal
{
  public:
    /** In instructions. */
    static constexpr uint64_t LongestLap = 128;

    /** Once round such a loop. */
    struct Lap
    {
        uint64_t instructions = 0;
        /** The branch or the jump that closes its outermost part. */
        uint64_t turn = 0;
        bool readsClock = false, readsLines = false, takesInterrupts = false;
        /** If so, each lap must be executed. */
        bool leavesTraces = false;
        /** The address of a device that it reads. */
        std::optional<uint64_t> polled;
    };

    /** It lasts only while the core stands still. */
    Rehearsal(Board &board, Hart &hart);
    ~Rehearsal();

    /** Nothing, unless the core only waits. */
    std::optional<Lap> findWait();
    /**
     * Once findWait() has found one at its turn: how many laps of so many
     * cycles are sure to go the same way, up to a limit.
     */
    uint64_t lapsAhead(uint64_t cycles, uint64_t most);

  private:
    struct State
    {
        uint64_t pc, status;
        std::array<uint64_t, riscv::Operation::Registers> registers;
        /** Each byte that was stored. */
        std::map<uint64_t, uint8_t> stored;

        bool operator==(const State &o) const
        {
            return pc == o.pc && status == o.status &&
                   registers == o.registers && stored == o.stored;
        }
    };
    /** Of each comparison: its pc, and by how much one side was the greater.
     */
    using Margins = std::vector<std::pair<uint64_t, __int128>>;

    /** What a lap has done. */
    struct Record
    {
        /** Each address that it used. */
        std::vector<uint64_t> places;
        /** Each value that it stored, and then its registers. */
        std::vector<uint64_t> values;
        Margins margins;
    };

    static bool onlyCounts(const std::vector<Record> &laps);

    /** These return false for whatever a waiting core does not do. */
    bool goRound();
    bool step();
    bool execute(const riscv::Operation &op, uint64_t pc);
    bool transfer(const riscv::Operation &op);
    bool accessCsr(const riscv::Operation &op);
    bool tellTime();
    bool store(uint64_t address, unsigned size, uint64_t value);
    bool goRoundAt(uint64_t cycle);

    Board &board;
    Hart &hart;
    const Firmware &firmware;
    const uint64_t now;
    std::map<uint64_t, std::vector<riscv::Operation>> code;
    State state;
    Lap lap;
    Record record;
    /** The stack pointer at the lap's turn, and where that leads. */
    std::pair<uint64_t, uint64_t> outermost;
};

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_REHEARSAL_HH__
