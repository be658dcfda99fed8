#ifndef __MEM_CRYPTO_GUARD_RESERVATIONS_HH__
#define __MEM_CRYPTO_GUARD_RESERVATIONS_HH__

#include <map>

#include "arch/generic/isa.hh"
#include "cpu/thread_context.hh"
#include "mem/packet.hh"
#include "sim/serialize.hh"
#include "sim/system.hh"

namespace gem5
{

/** Load-reserved and store-conditional, for accesses that no cache took. */
class Reservations
{
  public:
    explicit Reservations(System &system) : system(system) {}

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
        for (auto entry = held.begin(); entry != held.end();) {
            if (entry->second < first || last < entry->second) {
                ++entry;
                continue;
            }
            // A core may be asleep until it loses its reservation.
            const ContextID owner = entry->first;
            entry = held.erase(entry);
            if (owner < ContextID(system.threads.size()) &&
                (!pkt->req->hasContextId() || pkt->req->contextId() != owner))
                system.threads[owner]->getIsaPtr()->globalClearExclusive();
        }
        return true;
    }

    void serialize(CheckpointOut &cp) const
    {
        std::vector<uint64_t> reservations;
        for (const auto &[owner, granule] : held)
            reservations.insert(reservations.end(), {Addr(owner), granule});
        if (!reservations.empty())
            SERIALIZE_CONTAINER(reservations);
    }

    void unserialize(CheckpointIn &cp)
    {
        std::vector<uint64_t> reservations;
        if (cp.entryExists(Serializable::currentSection(), "reservations"))
            UNSERIALIZE_CONTAINER(reservations);
        for (size_t i = 0; i + 1 < reservations.size(); i += 2)
            held[reservations[i]] = reservations[i + 1];
    }

  private:
    /** The same granule as AbstractMemory's. */
    static Addr granuleOf(Addr address) { return address / 16; }

    System &system;
    std::map<ContextID, Addr> held;
};

} // namespace gem5

#endif // __MEM_CRYPTO_GUARD_RESERVATIONS_HH__
