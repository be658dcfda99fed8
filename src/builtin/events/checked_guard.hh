#ifndef __BUILTIN_EVENTS_CHECKED_GUARD_HH__
#define __BUILTIN_EVENTS_CHECKED_GUARD_HH__

#include "builtin/common/warm_caches.hh"
#include "builtin/events/off_chip_memory.hh"

namespace cryptoguard::builtin
{

/**
 * A guard with its encrypted memory, whose every fill is checked. A program
 * runs ahead of its core, so its own bytes may be newer than memory's. A fill
 * is therefore held to a digest of what was last written.
 *
 * In a sampled run, a scheme that can age without bytes has them only within a
 * window. A line is then sealed when the window first needs it.
 */
class CheckedGuard
{
  public:
    /** @param guest The bytes as the programs see them. */
    CheckedGuard(const GuardSpec &spec, const HostMemory &guest, bool sampled)
        : dumpPath(spec.dump_path), lineSize(spec.config.line_bytes),
          guest(guest), offChip(checked(spec.config), guest.size),
          guard(spec.config, offChip),
          ageing(sampled && dumpPath.empty() && spec.config.attack.empty()
                     ? guard.protection().ageing()
                     : Ageing::WithBytes)
    {
        // The load that it sees is made of all accesses.
        if (schemeType(guard.config.scheme).watchesTiming())
            ageing = std::max(ageing, Ageing::LoadsAndStores);
        if (ageing != Ageing::WithBytes)
            offChip.keepDataBriefly();
    }

    /** The host fetches what an access will need, while other work goes on. */
    void expect(Address line) const
    {
        offChip.expect(line);
        digests.expect(digestAt(line).address);
    }

    /** One that is timed. */
    void take(const WarmCaches::Traffic &asked, Access &access)
    {
        if (ageing != Ageing::WithBytes &&
            (!asked.write || asked.extent.size != unit()))
            sealAround(asked.extent.address);
        access.core = asked.core;
        move(asked, &access);
    }

    bool hears(bool write) const
    {
        return ageing != Ageing::Nothing &&
               (write || ageing != Ageing::Stores);
    }
    /** One that is not. With no access, it passes no cache of the guard's. */
    void warm(const WarmCaches::Traffic &asked, Access *access)
    {
        if (access)
            access->core = asked.core;
        if (ageing == Ageing::WithBytes)
            move(asked, access);
        else
            guard.age(asked.extent, asked.write, access, asked.instruction);
    }

    void endWindow()
    {
        if (ageing == Ageing::WithBytes)
            return;
        offChip.forgetData();
        digests.clear();
    }

    void dump() { dumpTo(dumpPath, guard); }

  private:
    Bytes unit() const
    {
        return std::max(lineSize, guard.protection().layout.groupSize);
    }

    void move(const WarmCaches::Traffic &asked, Access *access)
    {
        const Extent extent = asked.extent;
        const Address line = extent.address.alignedDown(lineSize);
        alignas(64) uint8_t plain[MaxGroup.count];
        if (!asked.write)
            return read(line, plain, access, asked.instruction);
        const uint8_t *bytes = guest.at(extent.address);
        if (extent.size == lineSize) {
            remember(line, bytes);
        } else {
            read(line, plain, nullptr, false);
            std::memcpy(plain + (extent.address - line).count, bytes,
                        extent.size.count);
            remember(line, plain);
        }
        guard.write(extent, bytes, access);
    }

    void read(Address line, uint8_t *plain, Access *access, bool instruction)
    {
        guard.read({line, lineSize}, plain, access, instruction);
        uint64_t due;
        digests.read(digestAt(line), reinterpret_cast<uint8_t *>(&due));
        if (digestOf(plain) != due)
            throw dataMismatch(line);
    }

    void sealAround(Address address)
    {
        const Extent whole{address.alignedDown(unit()), unit()};
        if (offChip.has(whole.address))
            return;
        uint64_t any = 0;
        for (Address at = whole.address; at < whole.end(); at = at + lineSize)
            any |= remember(at, guest.at(at));
        // To store what was never written would add it to a rekey's work.
        const Scheme &scheme = guard.protection();
        const std::optional<Group> group = scheme.layout.find(whole.address);
        if (any || !group || scheme.isWritten(*group))
            guard.write(whole, guest.at(whole.address), nullptr);
    }

    uint64_t remember(Address line, const uint8_t *bytes)
    {
        const uint64_t digest = digestOf(bytes);
        digests.write(digestAt(line),
                      reinterpret_cast<const uint8_t *>(&digest));
        return digest;
    }

    /** It is 0 for zeros, and changes whenever one word does. */
    uint64_t digestOf(const uint8_t *bytes) const
    {
        uint64_t digest = 0;
        for (uint64_t at = 0, word; at < lineSize.count; at += sizeof word) {
            std::memcpy(&word, bytes + at, sizeof word);
            digest = (digest ^ digest >> 29 ^ word) * 0x9e3779b97f4a7c15;
        }
        return digest;
    }

    Extent digestAt(Address line) const
    {
        constexpr Bytes Size{sizeof(uint64_t)};
        return {Address(0) + Size * (line.value >> log2Of(lineSize.count)),
                Size};
    }

    const std::string dumpPath;
    const Bytes lineSize;
    const HostMemory &guest;
    OffChipMemory offChip;
    SparseMemory digests{Bytes(256)};

  public:
    Guard guard;

  private:
    Ageing ageing;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_CHECKED_GUARD_HH__
