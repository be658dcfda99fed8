#include "builtin/process/guest.hh"

#include <random>

namespace cryptoguard::builtin
{

uint64_t
LinuxGuest::imageEnd() const
{
    uint64_t end = 0;
    for (const Segment &segment : segments)
        end = std::max(end, segment.address + segment.size);
    return end;
}

uint64_t
startProcess(const LinuxGuest &guest, AddressSpace &space)
{
    const Placement placement(guest.layout, guest.memory_bytes / PageSize);
    if (guest.random_frames)
        space.placeAtRandom({guest.layout, guest.core});
    else
        space.scatter(placement);
    for (const Segment &segment : guest.segments)
        space.load(segment.address, segment.bytes, segment.size);
    space.brk(space.brk(0) + placement.heapSkip);

    if (guest.maps_low)
        space.mapFrom(uint64_t(1) << 44);

    // From the top: 16 random bytes, then each argument and each variable
    // below the last.
    std::vector<uint64_t> table{guest.arguments.size()};
    const uint64_t random_at =
        AddressSpace::StackBase - placement.stackDrop - 16;
    uint64_t top = random_at;
    std::vector<std::pair<uint64_t, std::string>> texts;
    for (const auto *list : {&guest.arguments, &guest.environment}) {
        for (const std::string &each : *list) {
            table.push_back(top -= each.size() + 1);
            texts.emplace_back(top, each + '\0');
        }
        table.push_back(0);
    }
    top &= ~uint64_t(7);

    enum : uint64_t
    {
        Null,
        Phdr = 3,
        Phent,
        Phnum,
        Pagesz,
        Entry = 9,
        Secure = 23,
        Random = 25
    };
    table.insert(table.end(),
                 {Entry, guest.entry, Phnum, guest.header_count, Phent,
                  guest.header_size, Phdr, guest.header_table, Pagesz,
                  PageSize, Secure, 0, Random, top, Null, 0});
    const uint64_t sp = (top - 8 * table.size()) & ~uint64_t(15);
    space.setStackTop(sp);

    std::mt19937_64 random;
    std::string random_bytes;
    while (random_bytes.size() < 16)
        random_bytes += char(random());
    space.write(random_at, random_bytes);
    for (const auto &[address, text] : texts)
        space.write(address, text);
    space.write(sp, words(table));
    return sp;
}

} // namespace cryptoguard::builtin
