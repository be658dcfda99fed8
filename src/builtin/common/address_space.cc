#include "builtin/common/address_space.hh"

#include <cerrno>

namespace cryptoguard::builtin
{

namespace
{

constexpr uint64_t StackLimit = AddressSpace::StackBase - (64 << 20);

bool
fitsBelowStack(uint64_t start, uint64_t length)
{
    return length <= StackLimit && start <= StackLimit - length;
}

} // anonymous namespace

AddressSpace::AddressSpace(HostMemory &memory,
                           std::function<void(Extent)> written,
                           std::shared_ptr<FramePool> frames)
    : memory(memory), written(std::move(written)),
      frames(frames
                 ? frames
                 : std::make_shared<FramePool>(memory.size.count / PageSize))
{}

bool
AddressSpace::remember(uint64_t page)
{
    const auto found = pages.find(page);
    const bool first_touch = found == pages.end();
    if (first_touch)
        fault(page);
    if (pages.size() > recent.size())
        recent.assign(4 * recent.size(), {});
    recentAt(page) = {page, first_touch ? pages.at(page) : found->second};
    return first_touch;
}

void
AddressSpace::allocate(uint64_t page, uint64_t count)
{
    const uint64_t first = seed ? 0 : frames->take(count);
    onGrowth(pages.size() + count);
    for (uint64_t i = 0; i < count; i++, page += PageSize) {
        const Address frame(
            (seed ? frames->takeAtRandom(*seed, page) : first + i) * PageSize);
        used.insert(pages[page] = frame);
        if (onMapping)
            onMapping(page, frame.value);
    }
}

void
AddressSpace::fault(uint64_t page)
{
    for (const auto &[window, physical] : direct) {
        if (window.contains(Address(page))) {
            used.insert(pages[page] =
                            physical + (Address(page) - window.address));
            return onGrowth(pages.size());
        }
    }
    if (page > StackLimit && page < StackBase && direct.empty()) {
        if (page >= stackBottom)
            allocate(page);
        while (page < stackBottom)
            allocate(stackBottom -= PageSize);
        return;
    }
    auto region = regions.upper_bound(page);
    if (region == regions.begin() || (--region)->second.end <= page)
        throw BadAddress{page};
    allocate(page);
    const Region &found = region->second;
    if (found.contents && page - found.origin < found.contents->size())
        write(page, found.contents->substr(page - found.origin, PageSize));
}

std::string
AddressSpace::read(uint64_t address, uint64_t size)
{
    std::string bytes;
    while (bytes.size() < size) {
        const uint64_t at = address + bytes.size();
        unsigned faults = 0;
        const auto *first =
            reinterpret_cast<const char *>(memory.at(translate(at, faults)));
        bytes.append(first,
                     std::min(size - bytes.size(), PageSize - at % PageSize));
    }
    return bytes;
}

std::string
AddressSpace::readString(uint64_t address)
{
    std::string text;
    while (const char next = read(address + text.size(), 1)[0])
        text += next;
    return text;
}

void
AddressSpace::write(uint64_t address, const std::string &bytes)
{
    for (uint64_t done = 0; done < bytes.size();) {
        const uint64_t at = address + done;
        unsigned faults = 0;
        const Extent extent{
            translate(at, faults),
            Bytes(std::min(bytes.size() - done, PageSize - at % PageSize))};
        memory.write(extent, reinterpret_cast<const uint8_t *>(&bytes[done]));
        written(extent);
        done += extent.size.count;
    }
}

void
AddressSpace::load(uint64_t address, const std::string &bytes, uint64_t size)
{
    if (!fitsBelowStack(address, size))
        throw Failure("error",
                      "the program has a segment outside the address space");
    for (uint64_t page = pageOf(address); page < address + size;
         page += PageSize) {
        if (!pages.count(page))
            allocate(page);
    }
    write(address, bytes);
    for (uint64_t at = address + bytes.size(); at < address + size;
         at = pageOf(at) + PageSize)
        write(at,
              std::string(std::min(address + size, pageOf(at) + PageSize) - at,
                          0));
    heapEnd = imageEnd = std::max(imageEnd, wholePages(address + size));
}

bool
AddressSpace::isFree(uint64_t start, uint64_t length) const
{
    const auto page = pages.lower_bound(start);
    if (!fitsBelowStack(start, length) ||
        (page != pages.end() && page->first < start + length))
        return false;
    const auto after = regions.lower_bound(start + length);
    return after == regions.begin() || std::prev(after)->second.end <= start;
}

void
AddressSpace::splitRegionAt(uint64_t address)
{
    auto region = regions.lower_bound(address);
    if (region != regions.begin() && (--region)->second.end > address) {
        regions[address] = region->second;
        region->second.end = address;
    }
}

void
AddressSpace::unmap(uint64_t start, uint64_t length)
{
    if (!fitsBelowStack(start, length))
        return;
    const uint64_t end = start + length;
    splitRegionAt(start);
    splitRegionAt(end);
    regions.erase(regions.lower_bound(start), regions.lower_bound(end));
    release(start, end);
}

void
AddressSpace::release(uint64_t start, uint64_t end)
{
    for (auto page = pages.lower_bound(start);
         page != pages.end() && page->first < end; page = pages.erase(page)) {
        write(page->first, std::string(PageSize, 0));
        frames->give(page->second.value / PageSize);
        recentAt(page->first) = {};
    }
    shrank = true;
}

bool
AddressSpace::renew(uint64_t start, uint64_t length)
{
    for (auto next = pages.lower_bound(start);
         next != pages.end() && next->first - start < length;) {
        const uint64_t page = next++->first;
        if (page < imageEnd)
            return false;
        release(page, page + PageSize);
        fault(page);
    }
    return true;
}

uint64_t
AddressSpace::brk(uint64_t wanted)
{
    if (!wanted || wanted > StackLimit)
        return heapEnd;
    const uint64_t from = wholePages(heapEnd), to = wholePages(wanted);
    if (to < from) {
        unmap(to, from - to);
    } else if (to > from) {
        if (!isFree(from, to - from))
            return heapEnd;
        regions[from] = {to, nullptr};
    }
    return heapEnd = wanted;
}

int64_t
AddressSpace::mmap(uint64_t start, uint64_t length, bool fixed,
                   std::string contents)
{
    if (!fitsBelowStack(fixed ? start : mmapEnd, length))
        return -ENOMEM;
    length = wholePages(length);
    if (fixed) {
        unmap(start, length);
    } else if (!start || !isFree(start, length)) {
        start = mmapEnd;
        for (const auto &[first, region] : regions) {
            if (first < start + length && region.end > start)
                start = region.end;
        }
        if (!isFree(start, length))
            return -ENOMEM;
        mmapEnd = start + length;
    }
    regions[start] = {start + length,
                      std::make_shared<std::string>(std::move(contents)),
                      start};
    return start;
}

int64_t
AddressSpace::mremap(uint64_t start, uint64_t old_length, uint64_t new_length,
                     bool may_move)
{
    if (!fitsBelowStack(start, old_length) ||
        !fitsBelowStack(mmapEnd, new_length))
        return -ENOMEM;
    old_length = wholePages(old_length);
    new_length = wholePages(new_length);
    if (new_length <= old_length) {
        unmap(start + new_length, old_length - new_length);
        return start;
    }
    const uint64_t growth = new_length - old_length;
    if (start + old_length == mmapEnd && isFree(mmapEnd, growth)) {
        regions[mmapEnd] = {mmapEnd + growth, nullptr};
        mmapEnd += growth;
        return start;
    }
    if (!may_move || !isFree(mmapEnd, new_length))
        return -ENOMEM;

    // gem5 gives the new part its frames at once, and moves the old part's.
    const uint64_t moved = mmapEnd, shift = moved - start;
    mmapEnd += new_length;
    allocate(moved + old_length, growth / PageSize);
    splitRegionAt(start);
    splitRegionAt(start + old_length);
    regions[moved + old_length] = {mmapEnd, nullptr};
    for (auto region = regions.lower_bound(start);
         region != regions.end() && region->first < start + old_length;
         region = regions.erase(region)) {
        const Region &old = region->second;
        regions[region->first + shift] = {old.end + shift, old.contents,
                                          old.origin + shift};
    }
    for (auto page = pages.lower_bound(start);
         page != pages.end() && page->first < start + old_length;
         page = pages.erase(page)) {
        pages[page->first + shift] = page->second;
        recentAt(page->first) = {};
    }
    shrank = true;
    return moved;
}

} // namespace cryptoguard::builtin
