#include "conformance/subject.hh"

#include <algorithm>
#include <sstream>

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
{}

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

Access *
Subject::alone()
{
    const uint64_t serial = access.plan.serial() + 1;
    access.reset({}, serial, serial);
    return &access;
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
Subject::run(int requests)
{
    while (requests--)
        perform(draw());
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
