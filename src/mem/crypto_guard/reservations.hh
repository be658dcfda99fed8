#ifndef __MEM_CRYPTO_GUARD_RESERVATIONS_HH__
#define __MEM_CRYPTO_GUARD_RESERVATIONS_HH__

#include <map>

#include "mem/packet.hh"

namespace gem5
{

/** Load-reserved and store-conditional, for accesses that no cache took. */
class Reservations
{
  public:
    void reserve(PacketPtr pkt)
    {
        held[pkt->req->contextId()] = granuleOf(pkt->getAddr());
    }

    /** Whether a write may happen. If so, it ends the reservations it hits. */
    bool admit(PacketPtr pkt)
    {
        const Addr first = granuleOf(pkt->getAddr());
        if (pkt->isLLSC()) {
            const auto own = held.find(pkt->req->contextId());
            const bool kept = own != held.end() && own->second == first;
            pkt->req->setExtraData(kept);
            if (!kept)
                return false;
        }
        const Addr last = granuleOf(pkt->getAddr() + pkt->getSize() - 1);
        for (auto entry = held.begin(); entry != held.end();)
            entry = first <= entry->second && entry->second <= last
                        ? held.erase(entry)
                        : ++entry;
        return true;
    }

  private:
    /** The same granule as AbstractMemory's. */
    static Addr granuleOf(Addr address) { return address / 16; }

    std::map<ContextID, Addr> held;
};

} // namespace gem5

#endif // __MEM_CRYPTO_GUARD_RESERVATIONS_HH__
