#include "mem/crypto_guard/core/guard.hh"

#include <algorithm>
#include <cstring>

#include "mem/crypto_guard/core/registry.hh"

namespace cryptoguard
{

namespace
{

constexpr uint64_t CommonCounters::*Levels[] = {
    &Counters::level1Bytes, &Counters::level2Bytes, &Counters::level3Bytes,
    &Counters::level4Bytes, &Counters::level5Bytes, &Counters::level6Bytes,
    &Counters::level7Bytes, &Counters::level8Bytes};

} // anonymous namespace

Guard::Guard(const Config &unchecked, Memory &memory)
    : config(checked(unchecked)), memory(memory),
      costsNothing(config.engine_mode == "none"),
      baselineTraffic(costsNothing || config.accounting == "engine-only"),
      protectCode(config.protect == "all")
{
    for (const Counter &counter : allCounters())
        counters.declared[counter.name] = 0;
    scheme = schemeType(config.scheme).make({config, memory, counters});
    if (!config.attack.empty())
        attacker =
            std::make_unique<Attacker>(config, memory, counters, *scheme);
}

template <typename Visit>
void
Guard::forEachPiece(Extent extent, Visit visit)
{
    const Bytes group_size = scheme->layout.groupSize;
    for (Address at = extent.address; at < extent.end();) {
        const Address end =
            std::min(extent.end(), at.alignedDown(group_size) + group_size);
        visit(Extent{at, end - at}, (at - extent.address).count);
        at = end;
    }
}

void
Guard::begin(Access *access)
{
    if (!access)
        return;
    access->plan.overlap = config.overlap;
    if (attacker)
        attacker->beforeAccess(access->arrival);
}

void
Guard::load(Group group, uint8_t *plain, Access *access, bool charged)
{
    if (access && attacker)
        attacker->beforeLoad(group, *access);
    scheme->load(group, plain, access && charged ? &access->plan : nullptr);
}

void
Guard::read(Extent extent, uint8_t *bytes, Access *access, bool instruction)
{
    begin(access);
    bool charged = false;
    forEachPiece(extent, [&](Extent piece, size_t offset) {
        const std::optional<Group> group = scheme->layout.find(piece.address);
        if (!group) {
            memory.read(piece, bytes + offset);
            return;
        }
        charged = protectCode || !instruction;
        if (piece.size == scheme->layout.groupSize) {
            load(*group, bytes + offset, access, charged);
        } else {
            uint8_t plain[MaxGroup.count];
            load(*group, plain, access, charged);
            std::memcpy(bytes + offset,
                        plain + (piece.address - group->address).count,
                        piece.size.count);
        }
    });
    if (!access) {
        counters.functionalReads++;
        return;
    }
    (charged ? counters.fills : counters.freeFills)++;
    access->isRead = true;
    finish(extent, *access, charged);
}

/** Returns whether the piece is protected. */
template <typename Change>
bool
Guard::update(Extent piece, bool overwrites, Access *access, Change change)
{
    uint8_t plain[MaxGroup.count];
    const std::optional<Group> group = scheme->layout.find(piece.address);
    if (!group) {
        memory.read(piece, plain);
        change(plain);
        memory.write(piece, plain);
        return false;
    }
    if (!overwrites || piece.size != scheme->layout.groupSize) {
        load(*group, plain, access, true);
        counters.readModifyWrites += access && !costsNothing;
    }
    change(plain + (piece.address - group->address).count);
    if (access && attacker)
        attacker->beforeStore(*group);
    scheme->store(*group, plain, access ? &access->plan : nullptr);
    counters.writebacks += access != nullptr;
    return true;
}

void
Guard::write(Extent extent, const uint8_t *bytes, Access *access)
{
    begin(access);
    bool charged = false;
    forEachPiece(extent, [&](Extent piece, size_t offset) {
        charged |= update(piece, true, access, [&](uint8_t *place) {
            std::memcpy(place, bytes + offset, piece.size.count);
        });
    });
    if (access)
        finish(extent, *access, charged);
    else
        counters.functionalWrites++;
}

void
Guard::modify(Extent extent, Access *access,
              const std::function<void(uint8_t *)> &change)
{
    begin(access);
    const bool charged = update(extent, false, access, change);
    if (access)
        finish(extent, *access, charged);
    else
        counters.functionalWrites++;
}

void
Guard::adopt(Extent extent, const uint8_t *plain)
{
    static const uint8_t zeros[MaxGroup.count] = {};
    forEachPiece(extent, [&](Extent piece, size_t offset) {
        if (!std::memcmp(plain + offset, zeros, piece.size.count))
            return;
        if (const std::optional<Group> group =
                scheme->layout.find(piece.address)) {
            // The bytes may be the very ones that the store replaces.
            uint8_t copy[MaxGroup.count];
            std::memcpy(copy, plain + offset, piece.size.count);
            scheme->store(*group, copy, nullptr);
        }
    });
}

void
Guard::passWrite(Extent extent, Access &access)
{
    finish(extent, access, false);
}

void
Guard::finish(Extent extent, Access &access, bool charged)
{
    const Bytes group_size = scheme->layout.groupSize;
    const Address first = extent.address.alignedDown(group_size);
    access.extent = extent;
    access.span = {first, std::max(group_size, extent.end() - first)};

    Plan &plan = access.plan;
    if (charged) {
        scheme->settle(plan);
        if (attacker) {
            if (const std::optional<Group> group = scheme->layout.find(first))
                attacker->afterAccess(*group, !access.isRead, access.arrival);
        }
    }
    if (!charged || baselineTraffic)
        plan.keepOnly(access.isRead ? Op::Read : Op::Write, extent);
    if (plan.goOn() == NoStep &&
        (access.isRead || access.tamperedAt != Never || plan.steps().empty()))
        plan.deliver(plan.afterAll());
    for (const Step &step : plan.steps()) {
        if (isTransfer(step.op))
            count(step);
    }
}

void
Guard::count(const Step &step)
{
    auto add = [&](uint64_t &reads, uint64_t &writes, uint64_t &bytes) {
        (step.op == Op::Read ? reads : writes)++;
        bytes += step.extent.size.count;
    };
    Counters &c = counters;
    switch (step.traffic) {
    case Traffic::Data:
        return add(c.dataReads, c.dataWrites, c.dataBytes);
    case Traffic::Tag:
        return add(c.tagReads, c.tagWrites, c.tagBytes);
    case Traffic::Counter:
        return add(c.counterReads, c.counterWrites, c.counterBytes);
    case Traffic::Node:
        if (step.level) {
            const size_t level =
                std::min<size_t>(step.level, std::size(Levels));
            c.*Levels[level - 1] += step.extent.size.count;
        }
        return add(c.nodeReads, c.nodeWrites, c.nodeBytes);
    case Traffic::Reencryption:
        return add(c.reencryptionReads, c.reencryptionWrites,
                   c.reencryptionBytes);
    case Traffic::Parity:
        return add(c.parityReads, c.parityWrites, c.parityBytes);
    }
}

} // namespace cryptoguard
