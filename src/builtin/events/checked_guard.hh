#ifndef __BUILTIN_EVENTS_CHECKED_GUARD_HH__
#define __BUILTIN_EVENTS_CHECKED_GUARD_HH__

#include "builtin/common/guard_hosting.hh"

namespace cryptoguard::builtin
{

/**
 * A guard with its encrypted memory, whose every fill is checked. A program
 * runs ahead of its core, so its own bytes may be newer than memory's. A fill
 * is therefore held to a digest of what was last written.
 */
class CheckedGuard
{
  public:
    /** @param guest The bytes as the programs see them. */
    CheckedGuard(const GuardSpec &spec, const HostMemory &guest)
        : dumpPath(spec.dump_path), lineSize(spec.config.line_bytes),
          guest(guest),
          offChip(offChipMemory(checked(spec.config), guest.size, 1)),
          digests(Bytes(guest.size / lineSize * sizeof(uint64_t)), 2),
          guard(spec.config, *offChip)
    {}

    /** The host fetches what an access will need, while other work goes on. */
    void expect(Address line) const
    {
        __builtin_prefetch(offChip->at(line));
        __builtin_prefetch(&digestFor(line));
    }

    void read(Address line, Access &access, bool instruction)
    {
        alignas(64) uint8_t plain[MaxGroup.count];
        read(line, plain, &access, instruction);
    }

    /** A line, or a part of one. With no access, it takes no time. */
    void write(Extent extent, Access *access)
    {
        const Address line = extent.address.alignedDown(lineSize);
        const uint8_t *bytes = guest.at(extent.address);
        if (extent.size == lineSize) {
            digestFor(line) = digestOf(bytes);
        } else {
            alignas(64) uint8_t plain[MaxGroup.count];
            read(line, plain, nullptr, false);
            std::memcpy(plain + (extent.address - line).count, bytes,
                        extent.size.count);
            digestFor(line) = digestOf(plain);
        }
        guard.write(extent, bytes, access);
    }

    void dump() { dumpTo(dumpPath, guard); }

  private:
    void read(Address line, uint8_t *plain, Access *access, bool instruction)
    {
        guard.read({line, lineSize}, plain, access, instruction);
        if (digestOf(plain) != digestFor(line))
            throw dataMismatch(line);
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

    uint64_t &digestFor(Address line) const
    {
        return reinterpret_cast<uint64_t *>(
            digests.at(Address(0)))[line.value >> log2Of(lineSize.count)];
    }

    const std::string dumpPath;
    const Bytes lineSize;
    const HostMemory &guest;
    const std::unique_ptr<HostMemory> offChip;
    HostMemory digests;

  public:
    Guard guard;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_CHECKED_GUARD_HH__
