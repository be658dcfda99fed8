#ifndef __MEM_CRYPTO_GUARD_TRACE_TRACE_PLAYER_HH__
#define __MEM_CRYPTO_GUARD_TRACE_TRACE_PLAYER_HH__

#include <fstream>
#include <list>
#include <optional>

#include "mem/crypto_guard/trace/miss.hh"
#include "mem/port.hh"
#include "params/TracePlayer.hh"
#include "sim/clocked_object.hh"

namespace gem5::memory
{

/**
 * Plays a trace of misses. The core goes through its records in order, and
 * stops when a read that is still in flight lies too far behind. A read is
 * sent once the core has reached it, its address is known and an MSHR is free.
 *
 * The simulation loop exits at each mark: "trace begin", "trace end" and
 * "trace over".
 */
class TracePlayer : public ClockedObject
{
  public:
    PARAMS(TracePlayer);
    explicit TracePlayer(const Params &p);

    Port &getPort(const std::string &if_name, PortID idx) override;
    void startup() override;

  private:
    using Miss = cryptoguard::Miss;

    struct Entry : Packet::SenderState
    {
        /** Its counts are totals, up to this record. */
        Miss miss;
        /** A read's number, from 1, and that of the read that it waits for. */
        uint64_t number = 0, waitsFor = 0;
        bool answered = false, sent = false;
        Tick ready = 0;
        /** When the core has its answer. */
        Tick done = MaxTick;
    };

    class MemoryPort : public RequestPort
    {
      public:
        explicit MemoryPort(TracePlayer &player)
            : RequestPort(player.name() + ".port"), player(player)
        {}

      private:
        bool recvTimingResp(PacketPtr pkt) override
        {
            player.receive(pkt);
            return true;
        }
        void recvReqRetry() override { player.retry(); }

        TracePlayer &player;
    };

    std::optional<Miss> readRecord();
    /** How much of the next record's work must wait for an entry: 0 to 1. */
    std::optional<double> shareBehind(const Entry &entry) const;
    /** Returns false if the core cannot yet tell when it reaches the next. */
    bool dispatch();
    void send(Entry &entry);
    void advance();
    void receive(PacketPtr pkt);
    void retry();
    void wakeAt(Tick when);
    Tick roundUpToCycle(Tick when) const
    {
        return cyclesToTicks(ticksToCycles(when));
    }

    MemoryPort port;
    EventFunctionWrapper wake;
    const RequestorID requestor;
    const unsigned lineBytes;
    std::ifstream file;

    std::optional<Miss> next;
    /** The totals up to the last record that the core has reached. */
    Miss reached;
    /** When it did. */
    Tick clock = 0;
    uint64_t reads = 0;
    cryptoguard::AnswerRule answers;

    std::list<Entry> entries;
    unsigned inFlight = 0;
    PacketPtr refused = nullptr;
};

} // namespace gem5::memory

#endif // __MEM_CRYPTO_GUARD_TRACE_TRACE_PLAYER_HH__
