#include "mem/crypto_guard/core/guard.hh"

#include <algorithm>
#include <cstring>

namespace cryptoguard
{

Guard::Guard(const Config &unchecked, Memory &memory)
    : config(checked(unchecked)), memory(memory),
      baselineTraffic(config.accounting == "engine-only" ||
                      config.engine_mode == "none"),
      protectCode(config.protect == "all")
{
    if (!config.attack.empty())
        attacker = std::make_unique<Attacker>(config, memory, counters);
    scheme = schemeType(config.scheme)
                 .make({config, attacker ? *attacker : memory, counters});
    if (attacker)
        attacker->aimAt(*scheme);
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
Guard::begin(Plan *plan)
{
    if (plan && attacker)
        attacker->beforeAccess(plan->arrival);
}

void
Guard::load(Group group, uint8_t *plain, Plan *plan, bool charged)
{
    if (plan && attacker)
        attacker->beforeLoad(group, *plan);
    scheme->load(group, plain, charged ? plan : nullptr);
}

void
Guard::read(Extent extent, uint8_t *bytes, Plan *plan, bool instruction)
{
    begin(plan);
    bool charged = false;
    forEachPiece(extent, [&](Extent piece, size_t offset) {
        const std::optional<Group> group = scheme->layout.find(piece.address);
        if (!group) {
            memory.read(piece, bytes + offset);
            return;
        }
        charged = protectCode || !instruction;
        if (piece.size == scheme->layout.groupSize) {
            load(*group, bytes + offset, plan, charged);
        } else {
            uint8_t plain[MaxGroup.count];
            load(*group, plain, plan, charged);
            std::memcpy(bytes + offset,
                        plain + (piece.address - group->address).count,
                        piece.size.count);
        }
    });
    if (!plan) {
        counters.functionalReads++;
        return;
    }
    (charged ? counters.fills : counters.freeFills)++;
    plan->isRead = true;
    finish(extent, *plan, charged);
}

/** Returns whether the piece is protected. */
template <typename Change>
bool
Guard::update(Extent piece, bool overwrites, Plan *plan, Change change)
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
        load(*group, plain, plan, true);
        counters.readModifyWrites += plan && config.engine_mode != "none";
    }
    change(plain + (piece.address - group->address).count);
    if (plan && attacker)
        attacker->beforeStore(*group);
    scheme->store(*group, plain, plan);
    counters.writebacks += plan != nullptr;
    return true;
}

void
Guard::write(Extent extent, const uint8_t *bytes, Plan *plan)
{
    begin(plan);
    bool charged = false;
    forEachPiece(extent, [&](Extent piece, size_t offset) {
        charged |= update(piece, true, plan, [&](uint8_t *place) {
            std::memcpy(place, bytes + offset, piece.size.count);
        });
    });
    if (plan)
        finish(extent, *plan, charged);
    else
        counters.functionalWrites++;
}

void
Guard::modify(Extent extent, Plan *plan,
              const std::function<void(uint8_t *)> &change)
{
    begin(plan);
    const bool charged = update(extent, false, plan, change);
    if (plan)
        finish(extent, *plan, charged);
    else
        counters.functionalWrites++;
}

void
Guard::passWrite(Extent extent, Plan &plan)
{
    finish(extent, plan, false);
}

void
Guard::finish(Extent extent, Plan &plan, bool charged)
{
    const Bytes group_size = scheme->layout.groupSize;
    const Address first = extent.address.alignedDown(group_size);
    plan.span = {first, std::max(group_size, extent.end() - first)};

    if (charged) {
        scheme->settle(plan);
        if (attacker) {
            if (const std::optional<Group> group = scheme->layout.find(first))
                attacker->afterAccess(*group, !plan.isRead, plan.arrival);
        }
    }
    if (!charged || baselineTraffic) {
        plan.reads.clear();
        plan.writes.clear();
        plan.readsBeforeEarly = 0;
        (plan.isRead ? plan.reads : plan.writes)
            .push_back({extent, Traffic::Data});
    }
    if (!config.overlap) {
        plan.late += plan.early;
        plan.early = {};
    }
    plan.wanted = extent.size;

    for (const Transfer &transfer : plan.reads)
        count(transfer, true);
    for (const Transfer &transfer : plan.writes)
        count(transfer, false);
    counters.engineBusyCycles +=
        (plan.early.interval + plan.late.interval).count;
}

void
Guard::count(const Transfer &transfer, bool is_read)
{
    auto add = [&](uint64_t &reads, uint64_t &writes, uint64_t &bytes) {
        (is_read ? reads : writes)++;
        bytes += transfer.extent.size.count;
    };
    Counters &c = counters;
    switch (transfer.kind) {
    case Traffic::Data:
        return add(c.dataReads, c.dataWrites, c.dataBytes);
    case Traffic::Tag:
        return add(c.tagReads, c.tagWrites, c.tagBytes);
    case Traffic::Counter:
        return add(c.counterReads, c.counterWrites, c.counterBytes);
    case Traffic::Node:
        return add(c.nodeReads, c.nodeWrites, c.nodeBytes);
    case Traffic::Reencryption:
        return add(c.reencryptionReads, c.reencryptionWrites,
                   c.reencryptionBytes);
    }
}

} // namespace cryptoguard
