#ifndef __GEM5_TRACE_PLAYER_TRACE_PLAYER_HH__
#define __GEM5_TRACE_PLAYER_TRACE_PLAYER_HH__

#include <deque>
#include <fstream>
#include <optional>

#include "machine/cpu/miss_stream.hh"
#include "mem/port.hh"
#include "params/TracePlayer.hh"
#include "sim/clocked_object.hh"

namespace gem5::memory
{

/**
 * Plays a trace of misses on the built-in back end's model of a core, and
 * sends its reads and write-backs as packets.
 *
 * The simulation loop exits at each mark: "trace begin", "trace end" and
 * "trace over".
 */
class TracePlayer : public ClockedObject,
                    private cryptoguard::InstructionSource
{
  public:
    PARAMS(TracePlayer);
    explicit TracePlayer(const Params &p);

    Port &getPort(const std::string &if_name, PortID idx) override;
    void startup() override { resume(); }
    void resume();

  private:
    using Cpu = cryptoguard::Cpu;
    using Miss = cryptoguard::Miss;

    /** Joins the core to gem5's port, in both directions. */
    class MemoryPort : public RequestPort, public Cpu::Port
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
        void recvReqRetry() override
        {
            player.refused = false;
            player.send();
        }

        void request(unsigned number, cryptoguard::Address line,
                     Cpu::Need need, uint64_t pc, uint64_t cycle) override;
        void writeBack(int number, cryptoguard::Extent written,
                       uint64_t cycle) override;
        void reached(cryptoguard::Mark mark, uint64_t cycle) override
        {
            player.queue({cycle, nullptr, mark});
        }

        TracePlayer &player;
    };

    /** A packet, or else a mark. */
    struct Outgoing
    {
        uint64_t cycle;
        PacketPtr pkt;
        cryptoguard::Mark mark = {};
    };

    Miss readRecord();
    void fastForward();
    Run next() override;
    MemCmd::Command postedWrite(cryptoguard::Extent written) const;
    PacketPtr packetFor(cryptoguard::Extent extent, MemCmd command,
                        bool fetch = false) const;

    void queue(const Outgoing &outgoing);
    void advance();
    void send();
    void receive(PacketPtr pkt);
    void wakeAt(uint64_t cycle);

    MemoryPort port;
    EventFunctionWrapper wake;
    /** It comes after an exit, so that nothing else shares a mark's moment. */
    EventFunctionWrapper afterMark;
    const RequestorID requestor;
    const cryptoguard::CpuShape shape;
    std::ifstream file;

    /** The record that comes next. There is none after the last. */
    std::optional<Miss> ahead;
    /** Whether it has been through the file once, and is past its marks. */
    bool isOver = false;
    bool hasStarted = false;
    /** Whether it is yet to stop at its first Begin, and is stopped there. */
    bool mustWait = params().waits, isWaiting = false;
    /** Whether it has sent anything, without which it cannot play again. */
    bool hasAccesses = false;
    std::vector<cryptoguard::Instruction> instructions;
    cryptoguard::MissStream stream;
    std::unique_ptr<Cpu> core;

    /** In the order of time. */
    std::deque<Outgoing> outbox;
    bool refused = false;

    /** Of reads that go straight to memory. */
    statistics::Scalar misses{this, "misses", "Reads that it sent to memory"},
        missTicks{this, "missTicks", "Time until their lines were back"};
};

} // namespace gem5::memory

#endif // __GEM5_TRACE_PLAYER_TRACE_PLAYER_HH__
