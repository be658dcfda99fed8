#include "mem/crypto_guard/system_check.hh"

#include "mem/abstract_mem.hh"

namespace gem5
{

void
refuseBypasses(const std::string &guard, const System &system,
               const AddrRangeList &guarded)
{
    if (system.getKvmVM())
        fatal("%s: KVM maps memory straight into the guest, past the guard",
              guard);
    if (!system.params().shared_backstore.empty())
        fatal("%s: shared_backstore lets other processes reach memory past "
              "the guard",
              guard);

    for (const memory::AbstractMemory *memory : system.params().memories) {
        // AddrRange cannot intersect interleaved ranges, so compare their
        // spans.
        const AddrRange range = memory->getAddrRange();
        for (const AddrRange &ours : guarded) {
            if (range.end() <= ours.start() || ours.end() <= range.start())
                continue;
            if (!memory->params().image_file.empty()) {
                fatal("%s: the image_file of %s would be loaded past the "
                      "guard, as plaintext",
                      guard, memory->name());
            }
            if (memory->isNull())
                fatal("%s: %s is a null memory, so it cannot hold ciphertext",
                      guard, memory->name());
            if (!memory->isInAddrMap()) {
                fatal("%s: %s is a second copy of guarded memory, such as "
                      "Ruby's backing store, "
                      "and is reached past the guard",
                      guard, memory->name());
            }
        }
    }
}

} // namespace gem5
