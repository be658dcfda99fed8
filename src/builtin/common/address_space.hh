#ifndef __BUILTIN_COMMON_ADDRESS_SPACE_HH__
#define __BUILTIN_COMMON_ADDRESS_SPACE_HH__

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "builtin/common/frame_pool.hh"
#include "builtin/common/host_memory.hh"

namespace cryptoguard::builtin
{

constexpr uint64_t PageSize = 4096;

constexpr uint64_t
pageOf(uint64_t address)
{
    return address & ~(PageSize - 1);
}

constexpr uint64_t
wholePages(uint64_t size)
{
    return pageOf(size + PageSize - 1);
}

/** The guest used a virtual address that nothing is mapped at. */
struct BadAddress
{
    uint64_t address;
    /** Of the instruction that firmware could not fetch. */
    uint64_t pc = 0;
};

/**
 * A process's virtual memory, laid out and given frames as in gem5. Virtual
 * addresses are plain integers here, and physical ones are Addresses.
 */
class AddressSpace
{
  public:
    static constexpr uint64_t StackBase = 0x7fffffffffffffff;

    /**
     * @param written Told of each write that is not an instruction's.
     * @param frames If set, other processes draw on them too.
     */
    AddressSpace(HostMemory &memory, std::function<void(Extent)> written,
                 std::shared_ptr<FramePool> frames = nullptr);

    /**
     * @param faults Rises by one if this is the first touch of the page.
     * @throws BadAddress
     */
    Address translate(uint64_t address, unsigned &faults)
    {
        if (recentAt(address).page != pageOf(address))
            faults += remember(pageOf(address));
        return recentAt(address).frame + Bytes(address % PageSize);
    }

    /** As translate(), but nothing if the page has no frame yet. */
    std::optional<Address> peek(uint64_t address)
    {
        unsigned faults = 0;
        if (recentAt(address).page != pageOf(address) &&
            !pages.count(pageOf(address)))
            return std::nullopt;
        return translate(address, faults);
    }

    /** Each frame that it has ever had. */
    const std::set<Address> &framesUsed() const { return used; }

    /** Whether a page still has that frame. */
    bool maps(uint64_t page, Address frame) const
    {
        const auto found = pages.find(page);
        return found != pages.end() && found->second == frame;
    }

    /** Accesses by the loader and system calls. They throw BadAddress. */
    std::string read(uint64_t address, uint64_t size);
    std::string readString(uint64_t address);
    void write(uint64_t address, const std::string &bytes);

    /** One of these, before any page is mapped. */
    void scatter(const Placement &placement) { frames->scatter(placement); }
    void placeAtRandom(FramePool::Seed given) { seed = given; }
    /** Firmware's addresses are windows onto its chip's memories. */
    void mapDirectly(Extent window, Address physical)
    {
        direct.emplace_back(window, physical);
    }
    /** Map a segment, and write its bytes and then zeros up to its size. */
    void load(uint64_t address, const std::string &bytes, uint64_t size);
    /** Pages above this come one by one; those below, all the way down. */
    void setStackTop(uint64_t address) { stackBottom = pageOf(address); }

    /** Where mappings start, if that is not where they do in gem5. */
    void mapFrom(uint64_t address) { mmapEnd = address; }

    /** These return what the system calls do. */
    uint64_t brk(uint64_t wanted);
    int64_t mmap(uint64_t start, uint64_t length, bool fixed,
                 std::string contents);
    int64_t mremap(uint64_t start, uint64_t old_length, uint64_t new_length,
                   bool may_move);
    void unmap(uint64_t start, uint64_t length);
    bool isFree(uint64_t start, uint64_t length) const;
    /** As Caller::renew() says. */
    bool renew(uint64_t start, uint64_t length);
    /** The process has ended, and gives back its frames. */
    void release() { release(0, StackBase); }

    /** Set when a translation has gone, until the owner clears it. */
    bool shrank = false;
    HostMemory &memory;
    /** Told how many pages there now are. */
    std::function<void(uint64_t)> onGrowth = [](uint64_t) {};
    /** If set, it is told of each page with its frame. */
    std::function<void(uint64_t page, uint64_t frame)> onMapping;

  private:
    struct Region
    {
        uint64_t end;
        /** What a file puts there, and the address of its first byte. */
        std::shared_ptr<const std::string> contents;
        uint64_t origin = 0;
    };

    struct Recent
    {
        uint64_t page = 1;
        Address frame;
    };

    bool remember(uint64_t page);
    void fault(uint64_t page);
    void allocate(uint64_t page, uint64_t count = 1);
    void splitRegionAt(uint64_t address);
    void release(uint64_t start, uint64_t end);
    Recent &recentAt(uint64_t address)
    {
        return recent[address / PageSize & (recent.size() - 1)];
    }

    const std::function<void(Extent)> written;
    const std::shared_ptr<FramePool> frames;
    std::optional<FramePool::Seed> seed;
    std::map<uint64_t, Address> pages;
    std::set<Address> used;
    /** It grows with the pages, since looking in their map is slow. */
    std::vector<Recent> recent{4096};
    std::map<uint64_t, Region> regions;
    std::vector<std::pair<Extent, Address>> direct;
    uint64_t imageEnd = 0, heapEnd = 0, mmapEnd = 0x4000000000000000,
             stackBottom = pageOf(StackBase);
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_ADDRESS_SPACE_HH__
