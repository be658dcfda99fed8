#ifndef __MEM_CRYPTO_GUARD_MEMORY_SIDE_HH__
#define __MEM_CRYPTO_GUARD_MEMORY_SIDE_HH__

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "mem/crypto_guard/core/memory.hh"
#include "mem/crypto_guard/metadata_zone.hh"
#include "mem/port.hh"
#include "sim/system.hh"

namespace gem5
{

/** What a memory that serves one transfer at a time tells the guard. */
class SerialTiming
{
  public:
    virtual ~SerialTiming() = default;
    /** Whether transfers at an address take its bus. */
    virtual bool serves(Addr address) const = 0;
    virtual Tick duration(uint64_t bytes, bool write) const = 0;
};

/**
 * The channels below the guard, as one memory.
 *
 * Bytes change by functional access, at the moment that the guard takes a
 * request. The timed transfers that follow are real packets with those bytes.
 */
class MemorySide : public cryptoguard::Memory
{
  public:
    using Done = std::function<void(Tick)>;

    /** @param unblocked Called when a channel takes what it had refused. */
    MemorySide(const std::string &owner, unsigned channels,
               const System &system, RequestorID requestor,
               std::function<void()> unblocked);

    size_t channels() const { return ports.size(); }
    RequestPort &port(PortID channel) { return *ports.at(channel); }

    /** Say, for the error that a missing address gives, what else to hold. */
    void expect(cryptoguard::Extent tag_zone) { tagZone = tag_zone; }
    /** Stop unless there is memory at both ends of an extent. */
    void require(cryptoguard::Extent extent);

    void read(cryptoguard::Extent extent, uint8_t *bytes) override;
    void write(cryptoguard::Extent extent, const uint8_t *bytes) override;

    unsigned channelOf(cryptoguard::Address address) const;
    /** Whether the channel of an address has refused a packet. */
    bool isBlocked(cryptoguard::Address address) const
    {
        return !ports[channelOf(address)]->waiting.empty();
    }
    /** As cryptoguard::Host::turnOf. */
    Tick turnOf(cryptoguard::Extent extent, bool write) const;
    /** As cryptoguard::Host::peakTimeOf. */
    double peakTimeOf(cryptoguard::Extent extent, bool write) const;

    /** What a packet keeps of the request that it stands for. */
    struct Manner
    {
        /** Time on the crossbar that nobody has waited for yet. */
        uint32_t delay = 0;
        /** A write that has no response, and is done once memory takes it. */
        bool posted = false;
    };

    /** Queue a transfer behind the earlier ones of its channel. */
    void queue(cryptoguard::Extent extent, bool is_read, Manner manner,
               Done done);
    /** Send what memory will take. */
    void send();
    Tick sendAtomic(cryptoguard::Extent extent, bool is_read);

    /** The tag zone, if it is not in the system's memory. */
    std::optional<MetadataZone> apart;

  private:
    /** A transfer, which may span several channels or bursts. */
    struct Progress
    {
        Done done;
        Tick end = 0;
        unsigned packets = 0;

        void packetEnded(Tick when)
        {
            end = std::max(end, when);
            if (--packets == 0)
                done(end);
        }
    };

    struct PacketState : public Packet::SenderState
    {
        std::shared_ptr<Progress> progress;
    };

    class Channel : public RequestPort
    {
      public:
        Channel(const std::string &name, MemorySide &side)
            : RequestPort(name), side(side)
        {}

        void send();

        AddrRangeList ranges;
        std::deque<std::pair<PacketPtr, std::shared_ptr<Progress>>> waiting;

      protected:
        bool recvTimingResp(PacketPtr pkt) override;
        void recvReqRetry() override;
        void recvRangeChange() override { ranges = getAddrRanges(); }

      private:
        MemorySide &side;
        bool refused = false;
    };

    /** Calls visit(channel, part) for each part that lies in one channel. */
    template <typename Visit>
    void route(cryptoguard::Extent extent, Visit visit);
    cryptoguard::Extent timedAt(cryptoguard::Extent extent) const
    {
        return apart && apart->holds(extent) ? apart->timedAt(extent) : extent;
    }
    RequestPtr requestFor(cryptoguard::Extent extent) const;
    PacketPtr packetFor(cryptoguard::Extent extent, MemCmd command) const;
    void refresh(PacketPtr pkt);
    /** The memory that holds an address, or is in front of it. */
    const memory::AbstractMemory *memoryAt(Addr at) const;
    /** The burst at an address if it is wider than a line, or else 0. */
    Addr wideBurstAt(Addr at) const;

    const std::string owner;
    const System &system;
    const RequestorID requestor;
    const std::function<void()> unblocked;
    cryptoguard::Extent tagZone;
    std::vector<std::unique_ptr<Channel>> ports;
};

} // namespace gem5

#endif // __MEM_CRYPTO_GUARD_MEMORY_SIDE_HH__
