#ifndef __MEM_CRYPTO_GUARD_CRYPTO_GUARD_HH__
#define __MEM_CRYPTO_GUARD_CRYPTO_GUARD_HH__

#include <deque>
#include <memory>
#include <unordered_map>

#include "mem/crypto_guard/core/errors.hh"
#include "mem/crypto_guard/core/guard.hh"
#include "mem/crypto_guard/core/sequencer.hh"
#include "mem/crypto_guard/guard_stats.hh"
#include "mem/crypto_guard/memory_side.hh"
#include "mem/crypto_guard/reservations.hh"
#include "params/CryptoGuard.hh"
#include "sim/clocked_object.hh"

namespace gem5
{

/** Carries out in gem5 what the core decides. It holds no rule of the model.
 */
class CryptoGuard : public ClockedObject
{
  public:
    PARAMS(CryptoGuard);
    explicit CryptoGuard(const Params &p);

    Port &getPort(const std::string &if_name,
                  PortID idx = InvalidPortID) override;
    void init() override;
    void startup() override;

    DrainState drain() override;
    void memWriteback() override;
    void serialize(CheckpointOut &cp) const override;
    void unserialize(CheckpointIn &cp) override;
    void loadState(CheckpointIn &cp) override;

    /** Write each written group, as it lies in memory, as a line of JSON. */
    void dumpMemory(const std::string &path);

  private:
    /** It offers no backdoor, since that would show ciphertext to the CPU. */
    class CpuSidePort : public ResponsePort
    {
      public:
        explicit CpuSidePort(CryptoGuard &owner)
            : ResponsePort(owner.name() + ".cpu_side_port"), owner(owner)
        {}

      protected:
        Tick recvAtomic(PacketPtr pkt) override
        {
            return owner.recvAtomic(pkt);
        }
        void recvFunctional(PacketPtr pkt) override
        {
            owner.recvFunctional(pkt);
        }
        bool recvTimingReq(PacketPtr pkt) override
        {
            return owner.recvTimingReq(pkt);
        }
        void recvRespRetry() override { owner.recvRespRetry(); }
        void recvMemBackdoorReq(const MemBackdoorReq &,
                                MemBackdoorPtr &) override
        {}
        AddrRangeList getAddrRanges() const override { return owner.ranges; }

      private:
        CryptoGuard &owner;
    };

    Tick recvAtomic(PacketPtr pkt);
    void recvFunctional(PacketPtr pkt);
    bool recvTimingReq(PacketPtr pkt);
    void recvRespRetry();

    /** Returns false if the guard has halted. */
    bool access(PacketPtr pkt, cryptoguard::Plan *plan);
    void accessData(PacketPtr pkt, cryptoguard::Plan *plan);
    void halt(const cryptoguard::Halt &reason);

    friend class cryptoguard::Sequencer<CryptoGuard>;
    void issue(cryptoguard::Transaction &t,
               const cryptoguard::Transfer &transfer, size_t index,
               bool is_read, cryptoguard::Ticks now);
    void respond(cryptoguard::Transaction &t, cryptoguard::Ticks now);

    void sendResponses();
    void advance();
    void wakeAt(Tick when);
    size_t occupancy() const { return sequencer.size() + responses.size(); }
    cryptoguard::Extent tagZone() const;

    const AddrRangeList ranges;
    CpuSidePort cpuSidePort;
    MemorySide memorySide;
    const std::unique_ptr<cryptoguard::Guard> guard;
    cryptoguard::Sequencer<CryptoGuard> sequencer;
    Reservations reservations;

    /** Responses that are made but not yet due, by their plan's serial. */
    std::unordered_map<uint64_t, PacketPtr> held;
    /** Responses that are due. A queued port would add a tick to each. */
    std::deque<PacketPtr> responses;
    /** The sender may still look at a packet that needs no response. */
    std::unique_ptr<Packet> pendingDelete;

    bool responseRefused = false;
    bool owesRetry = false;
    bool halted = false;

    EventFunctionWrapper advanceEvent;
    GuardStats stats;
};

} // namespace gem5

#endif // __MEM_CRYPTO_GUARD_CRYPTO_GUARD_HH__
