#ifndef __BUILTIN_COMMON_HOST_MEMORY_HH__
#define __BUILTIN_COMMON_HOST_MEMORY_HH__

#include <sys/mman.h>
#include <sys/resource.h>

#include <cstring>

#include "machine/failure.hh"
#include "mem/crypto_guard/core/memory.hh"

namespace cryptoguard::builtin
{

/** Lines and tags are whole blocks, and too short to repay a call. */
inline void
copyBytes(uint8_t *to, const uint8_t *from, size_t count)
{
    if (count == 8)
        std::memcpy(to, from, 8);
    else if (count == 16)
        std::memcpy(to, from, 16);
    else if (count == 64)
        std::memcpy(to, from, 64);
    else
        std::memcpy(to, from, count);
}

/** Zeros that cost the host nothing until they are touched. */
class HostMemory final : public Memory
{
  public:
    /**
     * @param nth Memories that are used side by side, at the same addresses,
     * should differ in it. They then use other sets of the host's caches.
     */
    explicit HostMemory(Bytes size, size_t nth = 0)
        : size(size), offset(nth * 11 % 64 * 64)
    {
        void *mapped =
            mmap(nullptr, offset + size.count, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (mapped == MAP_FAILED)
            throw refusal();
#ifdef MADV_NOHUGEPAGE
        // With scattered frames, each page would cost the host 2 MiB.
        madvise(mapped, offset + size.count, MADV_NOHUGEPAGE);
#endif
        bytes = static_cast<uint8_t *>(mapped) + offset;
    }
    HostMemory(const HostMemory &) = delete;
    HostMemory &operator=(const HostMemory &) = delete;
    ~HostMemory() override { munmap(bytes - offset, offset + size.count); }

    uint8_t *at(Address address) const { return bytes + address.value; }

    void read(Extent extent, uint8_t *out) override
    {
        copyBytes(out, at(extent.address), extent.size.count);
    }

    void write(Extent extent, const uint8_t *in) override
    {
        copyBytes(at(extent.address), in, extent.size.count);
    }

    bool holds(Extent extent, const uint8_t *expected) const
    {
        const uint8_t *own = at(extent.address);
        return extent.size.count == 64
                   ? !std::memcmp(own, expected, 64)
                   : !std::memcmp(own, expected, extent.size.count);
    }

    const Bytes size;

  private:
    /** A smaller memory would fit, but would give another result. */
    Failure refusal() const
    {
        std::string cause = "vm.overcommit_memory is 2, or the system has "
                            "another limit on it";
        for (auto [resource, name] : {std::pair(RLIMIT_DATA, "ulimit -d"),
                                      std::pair(RLIMIT_AS, "ulimit -v")}) {
            rlimit limit;
            if (!getrlimit(resource, &limit) &&
                limit.rlim_cur != RLIM_INFINITY)
                cause = std::string(name) + " is " +
                        std::to_string(limit.rlim_cur >> 10) + " KiB";
        }
        return {"error", "the host refused " +
                             std::to_string(divideUp(size.count, 1 << 20)) +
                             " MiB more of address space, since " + cause +
                             "; lift that limit, as only the pages that a run "
                             "touches take memory"};
    }

    const size_t offset;
    uint8_t *bytes;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_HOST_MEMORY_HH__
