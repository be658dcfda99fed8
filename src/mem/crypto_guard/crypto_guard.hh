#ifndef __MEM_CRYPTO_GUARD_CRYPTO_GUARD_HH__
#define __MEM_CRYPTO_GUARD_CRYPTO_GUARD_HH__

#include <memory>
#include <unordered_map>

#include "mem/crypto_guard/core/guard.hh"
#include "mem/crypto_guard/core/timing/atomic_timer.hh"
#include "mem/crypto_guard/core/timing/scheduler.hh"
#include "mem/crypto_guard/cpu_side.hh"
#include "mem/crypto_guard/guard_stats.hh"
#include "mem/crypto_guard/memory_side.hh"
#include "mem/crypto_guard/reservations.hh"
#include "params/CryptoGuard.hh"
#include "sim/clocked_object.hh"

namespace gem5
{

/** Carries out in gem5 what the core decides. It holds no rule of the model.
 */
class CryptoGuard : public ClockedObject,
                    private CpuSide::Owner,
                    private cryptoguard::Host
{
  public:
    PARAMS(CryptoGuard);
    explicit CryptoGuard(const Params &p);

    Port &getPort(const std::string &if_name,
                  PortID idx = InvalidPortID) override;
    void init() override;
    void startup() override;

    DrainState drain() override;
    void drainResume() override { followMode(); }
    void memWriteback() override;
    void serialize(CheckpointOut &cp) const override;
    void unserialize(CheckpointIn &cp) override;
    void loadState(CheckpointIn &cp) override;

    /** Write each written group, as it lies in memory, as a line of JSON. */
    void dumpMemory(const std::string &path);
    /** If false, an atomic access is treated as a functional one. */
    void setTimed(bool value) { timed = value; }
    /** While this is true, its scheme sees no time pass and no load. */
    void holdClock(bool value)
    {
        clockIsHeld = value;
        followMode();
    }

  private:
    Tick recvAtomic(PacketPtr pkt) override;
    void recvFunctional(PacketPtr pkt) override;
    bool recvTimingReq(PacketPtr pkt, CpuSide::Port &from) override;
    void responsesSent() override { wakeAt(curTick()); }

    cryptoguard::Ticks issue(cryptoguard::Transaction &t,
                             cryptoguard::StepId step,
                             cryptoguard::Ticks now) override;
    void respond(cryptoguard::Transaction &t, cryptoguard::Ticks now) override;
    void retire(const cryptoguard::Transaction &t) override;
    unsigned channelOf(cryptoguard::Address address) const override
    {
        return memorySide.channelOf(address);
    }
    cryptoguard::Ticks turnOf(cryptoguard::Extent extent) const override
    {
        return cryptoguard::Ticks(memorySide.turnOf(extent, false));
    }
    cryptoguard::Ticks turnOfWrite(cryptoguard::Extent extent) const override
    {
        return cryptoguard::Ticks(memorySide.turnOf(extent, true));
    }
    double peakTimeOf(cryptoguard::Extent extent, bool write) const override
    {
        return memorySide.peakTimeOf(extent, write);
    }

    /** The scheme's clock runs only while the system is timed. */
    void followMode();
    void endEpochs();

    /** Run a call into the core. Returns false if that halted the guard. */
    template <typename Action>
    bool guarded(Action action);
    void halt(const std::exception &reason);
    /** @param executed False for the loader's or a system call's access. */
    void accessData(PacketPtr pkt, cryptoguard::Access *access,
                    bool executed = true);
    bool hasRoom(const CpuSide::Port &port, Addr address) const;

    bool fill(cryptoguard::Access &access, PacketPtr pkt);
    void answerAtOnce(PacketPtr pkt, CpuSide::Port &from);

    /** Encrypt the memory of a checkpoint that was taken with no guard. */
    void adopt();
    void adoptIfDue()
    {
        if (adoptionDue)
            adopt();
    }

    /** Do what the scheduler has due. Returns false if that halted it. */
    bool catchUp();
    void advance();
    void wakeAt(Tick when);
    size_t occupancy() const { return scheduler.size() + cpuSide.waiting(); }
    cryptoguard::Extent tagZone() const;

    const AddrRangeList ranges;
    CpuSide cpuSide;
    MemorySide memorySide;
    const std::unique_ptr<cryptoguard::Guard> guard;
    cryptoguard::Scheduler scheduler;
    cryptoguard::AtomicTimer atomicTimer;
    Reservations reservations;

    struct Pending
    {
        /** The end of an epoch comes from no port. */
        CpuSide::Port *from;
        /** Made, but not yet due. */
        PacketPtr response;
        /** The part of its time that a baseline spends before its memory. */
        cryptoguard::Ticks onItsWay = {};
    };

    /** Each access in flight, by its plan's serial. */
    std::unordered_map<uint64_t, Pending> pending;
    /** The sender may still look at a packet that needs no response. */
    std::unique_ptr<Packet> pendingDelete;

    /**
     * With no engine there is nothing to wait for, so a packet goes on within
     * the call that brought it, in the manner in which it came. The events of
     * the system then keep the baseline's order. Only memory pushes back.
     */
    const bool prompt;
    /** That of the request that is being taken promptly. */
    uint32_t crossbarDelay = 0;

    const uint64_t &timestampWraps;
    const bool onlyForReading;
    bool halted = false, timed = true, adoptionDue = false,
         clockIsHeld = false;

    EventFunctionWrapper advanceEvent;
    GuardStats stats;
};

} // namespace gem5

#endif // __MEM_CRYPTO_GUARD_CRYPTO_GUARD_HH__
