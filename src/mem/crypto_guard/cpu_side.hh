#ifndef __MEM_CRYPTO_GUARD_CPU_SIDE_HH__
#define __MEM_CRYPTO_GUARD_CPU_SIDE_HH__

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "mem/port.hh"

namespace gem5
{

/** The ports above the guard: one for all its ranges, or one for each part. */
class CpuSide
{
  public:
    class Port;

    struct Owner
    {
        virtual ~Owner() = default;
        virtual Tick recvAtomic(PacketPtr pkt) = 0;
        virtual void recvFunctional(PacketPtr pkt) = 0;
        virtual bool recvTimingReq(PacketPtr pkt, Port &from) = 0;
        /** Responses that had been refused may have left. */
        virtual void responsesSent() = 0;
    };

    /** It offers no backdoor, since that would show ciphertext to the CPU. */
    class Port : public ResponsePort
    {
      public:
        Port(const std::string &name, Owner &owner, AddrRangeList ranges)
            : ResponsePort(name), ranges(std::move(ranges)), owner(owner)
        {}

        /** Its accesses in the guard, with the responses that wait. */
        size_t occupancy() const { return inFlight + responses.size(); }

        AddrRangeList ranges;
        size_t inFlight = 0;
        /** The address of the request that it was refused last. */
        Addr refusedAt = 0;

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
            return owner.recvTimingReq(pkt, *this);
        }
        void recvRespRetry() override;
        void recvMemBackdoorReq(const MemBackdoorReq &,
                                MemBackdoorPtr &) override
        {}
        AddrRangeList getAddrRanges() const override { return ranges; }

      private:
        friend class CpuSide;
        void send();

        Owner &owner;
        /** Those that are due. A queued port would add a tick to each. */
        std::deque<PacketPtr> responses;
        bool refused = false;
    };

    CpuSide(const std::string &name, Owner &owner, const AddrRangeList &ranges,
            size_t parts);

    Port &whole() { return *ports.front(); }
    Port &part(PortID index) { return *ports.at(1 + index); }
    bool isConnected() const;
    void sendRangeChange();

    void queue(Port &port, PacketPtr response)
    {
        port.responses.push_back(response);
    }
    /** Send the responses that will be taken. */
    void send();
    size_t waiting() const;
    /** Let a functional write reach the responses that wait. */
    void patch(PacketPtr write);

    void oweRetry(Port &port);
    /** To each port that waits and has room, the longest waiter first. */
    void sendRetries(const std::function<bool(const Port &)> &has_room);

  private:
    std::vector<std::unique_ptr<Port>> ports;
    std::deque<Port *> owed;
};

} // namespace gem5

#endif // __MEM_CRYPTO_GUARD_CPU_SIDE_HH__
