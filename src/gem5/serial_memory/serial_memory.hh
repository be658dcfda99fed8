#ifndef __GEM5_SERIAL_MEMORY_SERIAL_MEMORY_HH__
#define __GEM5_SERIAL_MEMORY_SERIAL_MEMORY_HH__

#include <deque>

#include "mem/abstract_mem.hh"
#include "mem/crypto_guard/core/memory.hh"
#include "mem/crypto_guard/memory_side.hh"
#include "mem/tport.hh"
#include "params/SerialMemory.hh"

namespace gem5::memory
{

/** SimpleMemory takes the same time for any size, so a tag would cost a line.
 */
class SerialMemory : public AbstractMemory, public SerialTiming
{
  public:
    PARAMS(SerialMemory);
    explicit SerialMemory(const Params &p);

    Port &getPort(const std::string &if_name,
                  PortID idx = InvalidPortID) override;
    void init() override;

    bool serves(Addr address) const override
    {
        const AbstractMemory *extension = params().extension;
        return range.contains(address) ||
               (extension && extension->getAddrRange().contains(address));
    }
    Tick duration(uint64_t bytes, bool write) const override
    {
        return bus.duration(cryptoguard::Bytes(bytes), write).count;
    }

  private:
    class MemoryPort : public QueuedResponsePort
    {
      public:
        explicit MemoryPort(SerialMemory &memory)
            : QueuedResponsePort(memory.name() + ".port", memory.responses),
              memory(memory)
        {}

      protected:
        Tick recvAtomic(PacketPtr pkt) override
        {
            return memory.recvAtomic(pkt);
        }
        void recvFunctional(PacketPtr pkt) override
        {
            memory.recvFunctional(pkt);
        }
        bool recvTimingReq(PacketPtr pkt) override
        {
            return memory.recvTimingReq(pkt);
        }
        AddrRangeList getAddrRanges() const override;

      private:
        SerialMemory &memory;
    };

    Tick recvAtomic(PacketPtr pkt);
    void recvFunctional(PacketPtr pkt);
    bool recvTimingReq(PacketPtr pkt);
    AbstractMemory &storageFor(PacketPtr pkt);

    MemoryPort port;
    RespPacketQueue responses;
    cryptoguard::SerialBus bus;
    /** When each transfer that is not yet over will end. */
    std::deque<Tick> ends;
    EventFunctionWrapper retryEvent;
    /** The sender may still look at a packet that needs no response. */
    std::unique_ptr<Packet> pendingDelete;

    struct BusStats : public statistics::Group
    {
        explicit BusStats(statistics::Group *parent);
        statistics::Scalar readCycles, writeCycles, busyCycles, reads, writes;
    } busStats;
};

} // namespace gem5::memory

#endif // __GEM5_SERIAL_MEMORY_SERIAL_MEMORY_HH__
