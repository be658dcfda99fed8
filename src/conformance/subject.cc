#include "conformance/subject.hh"

#include <algorithm>
#include <sstream>

#include "mem/crypto_guard/core/crypto/block.hh"
#include "mem/crypto_guard/core/macs/mac_store.hh"
#include "mem/crypto_guard/core/registry.hh"

namespace cryptoguard::conformance
{

Data
randomData(Random &random, size_t size)
{
    Data data(size);
    for (uint8_t &byte : data)
        byte = random();
    return data;
}

Data
bytesIn(Memory &memory, Extent extent)
{
    Data bytes(extent.size.count);
    memory.read(extent, bytes.data());
    return bytes;
}

Patches
footprintIn(Memory &memory, const Scheme &scheme, Group group)
{
    const Footprint parts = scheme.footprint(group);
    Patches copy;
    for (Extent extent : {parts.data, parts.tag, parts.counter,
                          scheme.carriedWith(parts.counter)})
        copy.emplace_back(extent, bytesIn(memory, extent));
    return copy;
}

bool
refusesForgery(Guard &guard, Memory &memory, Group group,
               const Patches &forged, Access *access)
{
    guard.protection().evict(group);
    Patches originals;
    for (const auto &[extent, bytes] : forged) {
        originals.emplace_back(extent, bytesIn(memory, extent));
        memory.write(extent, bytes.data());
    }
    bool caught = false;
    try {
        uint8_t byte;
        guard.read({group.address, Bytes(1)}, &byte, access);
    } catch (const Violation &) {
        caught = true;
    }
    for (const auto &[extent, bytes] : originals)
        memory.write(extent, bytes.data());
    // A timed read may have cached a forged tag before it failed.
    if (caught && access) {
        guard.protection().evict(group);
        guard.protection().settle(access->plan);
    }
    return caught;
}

void
expectNoSecretIn(const Data &stored)
{
    expect(std::search_n(stored.begin(), stored.end(), 8, Secret) ==
               stored.end(),
           "it leaves plaintext in memory");
}

void
expectAnotherPad(const Data &first, const Data &first_stored,
                 const Data &second, const Data &second_stored)
{
    // Piece by piece, since a duplex repeats only its first block's pad.
    for (size_t at = 0; at < first.size(); at += 8) {
        auto piece = [&](const Data &of) { return loadBig(&of[at], 8); };
        expect((piece(first) ^ piece(first_stored)) !=
                   (piece(second) ^ piece(second_stored)),
               "a rewrite uses the same pad again, so declare it readOnly");
    }
}

WatchedMemory::WatchedMemory(const Config &config)
    : bytes(config.metadata_base +
            schemeType(config.scheme).storage(checked(config)).offChip.count)
{}

uint8_t *
WatchedMemory::at(Extent extent)
{
    expect(extent.address.value <= bytes.size() &&
               extent.size.count <= bytes.size() - extent.address.value,
           "it uses memory beyond the storage that it declares");
    return bytes.data() + extent.address.value;
}

void
WatchedMemory::read(Extent extent, uint8_t *out)
{
    std::copy_n(at(extent), extent.size.count, out);
    reads.push_back(extent);
}

void
WatchedMemory::write(Extent extent, const uint8_t *in)
{
    std::copy_n(in, extent.size.count, at(extent));
    writes.push_back(extent);
}

Subject::Subject(const Config &config, uint64_t seed)
    : memory(config), guard(config, memory), shadow(DataBytes), random(seed)
{
    const Storage storage = schemeType(config.scheme).storage(guard.config);
    const Scheme &scheme = guard.protection();
    // Of the bytes that take no transfer, some may be those of blocks.
    const Bytes of_block =
        scheme.carriedWith(scheme.footprint(scheme.layout.at(0)).counter).size;
    tagsWithData =
        tagsAreInline(guard.config) ||
        storage.ecc >
            of_block * ((storage.counters + storage.nodes) / Bytes(64));
}

Request
Subject::line(uint64_t address, bool is_write) const
{
    const Bytes size(guard.config.line_bytes);
    return {{Address(address).alignedDown(size), size}, is_write, true};
}

Request
Subject::draw()
{
    const uint64_t place = random() % 8;
    const uint64_t address = place < 3   ? HotLine
                             : place < 7 ? random() % BusyBytes
                                         : random() % (DataBytes - 512);
    Request request = line(address, random() % 2);
    request.isTimed = random() % 4;
    if (random() % 3 == 0) {
        const uint64_t most =
            request.isTimed ? (request.extent.end() - Address(address)).count
                            : 300;
        request.extent = {Address(address), Bytes(1 + random() % most)};
    }
    return request;
}

void
Subject::write(Extent extent, const Data &data, Access *into)
{
    guard.write(extent, data.data(), into);
    std::copy(data.begin(), data.end(), &shadow[extent.address.value]);
}

void
Subject::perform(const Request &request, Access *into)
{
    memory.reads.clear();
    memory.writes.clear();
    if (request.isTimed && !into)
        into = alone();
    if (into)
        into->flushes = request.extent.address.value / 64 % 8 == 3;
    Data data = randomData(random, request.extent.size.count);
    if (request.isWrite)
        return write(request.extent, data, into);
    guard.read(request.extent, data.data(), into);
    expect(std::equal(data.begin(), data.end(),
                      &shadow[request.extent.address.value]),
           "a read gave other bytes than were written, or than zeros where "
           "none were");
}

void
Subject::perform(const Move &move)
{
    comeTo(move, guard, [&] {
        memory.reads.clear();
        memory.writes.clear();
        guard.endEpoch(*access.behind(move.depth));
        if (checksEpochs)
            expectCharged(access.plan);
    });
    perform(line(move.group.address.value, move.isWrite),
            access.behind(move.depth));
}

void
Subject::outlastSurges(
    const Config &config, uint64_t seed,
    const std::function<std::unique_ptr<Subject>(Subject &)> &successor)
{
    auto subject = std::make_unique<Subject>(config, seed);
    for (const Surge &surge :
         surgesOver(subject->guard.protection().layout, subject->random)) {
        for (const Move &move : surge)
            subject->perform(move);
        try {
            subject = successor(*subject);
            for (const Move &move : surge) {
                if (move.isWrite)
                    subject->perform({move.group, false, 0});
            }
        } catch (const std::exception &error) {
            throw Fault(std::string("it lost data that was written under "
                                    "load: ") +
                        error.what());
        }
    }
}

void
Subject::run(int requests)
{
    while (requests--)
        perform(draw());
}

void
Subject::writeFirst(uint64_t groups, bool timed)
{
    for (uint64_t i = 0; i < groups; i++) {
        const uint64_t address = i * guard.config.group_bytes;
        if (address < DataBytes &&
            guard.protection().layout.find(Address(address)))
            perform({line(address, true).extent, true, timed});
    }
}

void
Subject::readBack(bool all)
{
    const uint64_t size = guard.config.line_bytes;
    for (uint64_t at = 0; at < (all ? DataBytes : BusyBytes); at += size) {
        if (at < BusyBytes || std::any_of(
                                  &shadow[at], &shadow[at] + size,
                                  [](uint8_t byte) { return byte; }))
            perform(line(at, false));
    }
}

bool
Subject::covers(Op op, Extent extent, const Plan &plan) const
{
    auto within = [&](Extent whole) {
        return whole.address <= extent.address && extent.end() <= whole.end();
    };
    const Scheme &scheme = guard.protection();
    const std::vector<Step> &steps = plan.steps();
    return std::any_of(steps.begin(), steps.end(), [&](const Step &step) {
        if (step.op != op)
            return false;
        const auto group = scheme.layout.find(step.extent.address);
        return within(step.extent) ||
               within(scheme.carriedWith(step.extent)) ||
               (tagsWithData && group && within(scheme.footprint(*group).tag));
    });
}

void
Subject::expectCharged(const Plan &plan)
{
    for (const Step &step : plan.steps())
        memory.at(step.extent);
    for (Extent extent : memory.reads)
        expect(covers(Op::Read, extent, plan),
               "it reads memory that its plan does not charge for");
    for (Extent extent : memory.writes)
        expect(covers(Op::Write, extent, plan),
               "it writes memory that its plan does not charge for");
}

Group
Subject::groupAt(uint64_t address) const
{
    return guard.protection().layout.find(Address(address)).value();
}

Data
Subject::stored(Extent extent)
{
    return {memory.at(extent), memory.at(extent) + extent.size.count};
}

Patches
Subject::stored(Group group)
{
    return footprintIn(memory, guard.protection(), group);
}

void
Subject::restoreFrom(Subject &other)
{
    other.guard.flush();
    std::stringstream state;
    other.guard.save(state);
    std::copy_n(other.memory.bytes.begin(),
                std::min(memory.bytes.size(), other.memory.bytes.size()),
                memory.bytes.begin());
    shadow = other.shadow;
    guard.restore(state);
}

} // namespace cryptoguard::conformance
