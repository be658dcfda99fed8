#ifndef __MACHINE_DEVICES_WAITING_HH__
#define __MACHINE_DEVICES_WAITING_HH__

#include <unordered_map>
#include <unordered_set>

#include "machine/devices/activity.hh"
#include "machine/devices/rehearsal.hh"

namespace cryptoguard
{

/**
 * Finds the ways in which firmware waits, lets that time pass at once, and
 * tells a wait that nothing can end from a good end. docs/firmware.md has the
 * rules. Any call may throw Failure.
 */
class Waiting
{
  public:
    Waiting(Board &board, Hart &hart);

    /** Whether passed() must hear of an instruction. */
    bool watches(uint64_t pc, uint32_t word);
    bool watches(uint64_t pc) const { return watched.count(pc); }
    /** It rises whenever watches() has another answer for some instruction. */
    size_t version() const { return learned; }

    void passed(uint64_t pc);
    /** The count of instructions at which to call lookForLoop(). */
    uint64_t due() const;
    void lookForLoop();

    void waitForInterrupt(uint64_t pc);
    /** The core has taken a trap, or is to return from one. */
    void trapped(bool by_interrupt);
    void returning();

  private:
    struct Loop
    {
        /** Its last turn, and how many traps had come by then. */
        Activity::Moment turned;
        uint64_t traps = 0;
        /** Of its last lap, if that was only waiting. */
        std::optional<Rehearsal::Lap> lap;
        uint64_t cycles = 0;
        /** Laps to go before another try to pass over some, and its failures.
         */
        uint64_t rest = 0, failures = 0;
        bool isEmpty = false;
    };

    void learn(uint64_t pc);
    bool isEmptyLoop(uint64_t pc, uint32_t word);
    void entered(const Firmware::Function &function);
    void turned(uint64_t pc, Loop &loop);
    void passOver(uint64_t pc, Loop &loop);
    bool canWake() const;
    void halt(uint64_t pc, const std::string &how);

    Board &board;
    Hart &hart;
    const Firmware &firmware;
    std::unordered_set<uint64_t> watched;
    std::unordered_map<uint64_t, Loop> loops;
    /** The loop whose last lap was only waiting, if the core may be in it. */
    const Loop *current = nullptr;
    /** When a handler last returned. */
    Activity::Moment returned;
    size_t learned = 0;
    uint64_t lastLook = 0, traps = 0;

    /** Where main and an idle function will return to. */
    std::optional<uint64_t> afterMain, afterIdling;
    /** The stack pointer of an idle function that a trap has left. */
    std::optional<uint64_t> idleStack;
    /** What main has returned, or exit was given. */
    std::optional<int> status;
};

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_WAITING_HH__
