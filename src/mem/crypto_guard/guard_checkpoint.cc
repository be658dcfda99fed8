// A guard's checkpoints, and those that were taken with no guard.

#include <filesystem>
#include <fstream>

#include "mem/crypto_guard/crypto_guard.hh"
#include "sim/full_system.hh"

namespace gem5
{

namespace cg = cryptoguard;

namespace
{

constexpr char StateSuffix[] = ".state";

/** Calls visit(extent, bytes) for each part of an extent that has storage. */
template <typename Visit>
void
forEachStored(System &system, cg::Extent wanted, Visit visit)
{
    for (const auto &store : system.getPhysMem().getBackingStore()) {
        const Addr start = std::max(store.range.start(), wanted.address.value);
        const Addr end = std::min(store.range.end(), wanted.end().value);
        if (store.inAddrMap && start < end)
            visit(cg::Extent{cg::Address(start), cg::Bytes(end - start)},
                  store.pmem + (start - store.range.start()));
    }
}

} // anonymous namespace

void
CryptoGuard::memWriteback()
{
    adoptIfDue();
    try {
        guard->flush();
    } catch (const cg::Halt &reason) {
        fatal("%s: %s", name(), reason.what());
    }
}

void
CryptoGuard::serialize(CheckpointOut &cp) const
{
    fatal_if(halted, "%s has halted, so its state is not worth saving",
             name());
    const std::string state_file = name() + StateSuffix;
    const bool metadata_apart = params().metadata_apart;
    SERIALIZE_SCALAR(state_file);
    SERIALIZE_SCALAR(metadata_apart);
    reservations.serialize(cp);
    std::ofstream out(CheckpointIn::dir() + "/" + state_file,
                      std::ios::binary);
    try {
        guard->save(out);
        if (memorySide.apart)
            memorySide.apart->save(out);
    } catch (const cg::ConfigError &error) {
        fatal("%s: %s", name(), error.what());
    }
    fatal_if(!out.flush(), "%s: cannot write %s", name(), state_file);
}

void
CryptoGuard::loadState(CheckpointIn &cp)
{
    if (cp.sectionExists(name()))
        return ClockedObject::loadState(cp);
    for (const auto &file :
         std::filesystem::directory_iterator(cp.getCptDir())) {
        fatal_if(file.path().extension() == StateSuffix,
                 "%s: the checkpoint's memory was encrypted by a guard of "
                 "another name, %s",
                 name(), file.path().stem().string());
    }
    // Not now, since the system may not have loaded its memory yet.
    adoptionDue = true;
}

void
CryptoGuard::unserialize(CheckpointIn &cp)
{
    std::string state_file;
    bool metadata_apart = false;
    UNSERIALIZE_SCALAR(state_file);
    optParamIn(cp, "metadata_apart", metadata_apart, false);
    fatal_if(metadata_apart != params().metadata_apart,
             "%s: the checkpoint was taken with metadata_apart=%s (keep_size "
             "in GuardedMemory), and so must be restored",
             name(), metadata_apart ? "True" : "False");
    reservations.unserialize(cp);
    std::ifstream in(cp.getCptDir() + "/" + state_file, std::ios::binary);
    try {
        guard->restore(in);
        if (memorySide.apart)
            memorySide.apart->restore(in);
    } catch (const cg::ConfigError &error) {
        fatal("%s: %s", name(), error.what());
    }
}

void
CryptoGuard::adopt()
{
    adoptionDue = false;
    System &system = *params().system;
    if (!memorySide.apart) {
        forEachStored(system, tagZone(), [&](cg::Extent part, uint8_t *bytes) {
            fatal_if(FullSystem ||
                         std::any_of(bytes, bytes + part.size.count,
                                     [](uint8_t byte) { return byte != 0; }),
                     "%s: the checkpoint's guest has the memory that the tags "
                     "would take; set metadata_apart (keep_size in "
                     "GuardedMemory)",
                     name());
        });
    }
    for (const AddrRange &range : ranges) {
        forEachStored(system,
                      {cg::Address(range.start()), cg::Bytes(range.size())},
                      [&](cg::Extent part, uint8_t *bytes) {
                          guard->adopt(part, bytes);
                      });
    }
    inform("%s has encrypted the memory of a checkpoint that had no guard",
           name());
}

} // namespace gem5
