#include "mem/crypto_guard/core/guard.hh"

#include <algorithm>
#include <cstring>

#include "mem/crypto_guard/core/macs/mac_store.hh"
#include "mem/crypto_guard/core/registry.hh"

namespace cryptoguard
{

namespace
{

constexpr Ticks ShortestEpoch = Nanosecond * 100;

} // anonymous namespace

Guard::Guard(const Config &unchecked, Memory &memory)
    : config(checked(unchecked)), memory(memory),
      costsNothing(config.engine_mode == "none"),
      protectCode(config.protect == "all"), accounting(accountingOf(config))
{
    for (const Counter &counter : allCounters())
        counters.declared[counter.name] = 0;
    const SchemeType &type = schemeType(config.scheme);
    counters.kinds = type.traffic;
    scheme = type.make({config, memory, counters});
    const Ticks epoch = scheme->epochLength();
    require(!epoch.count || (type.watchesTiming() && epoch >= ShortestEpoch),
            "an epoch lasts 100 ns or more, and a scheme that has epochs "
            "must not set ignoresTiming");
    if (tagsAreInline(config))
        trailer =
            Bytes(type.storage(config).tags.count / scheme->layout.groups());
    if (config.attack == "crash")
        powerCuts =
            std::make_unique<PowerCuts>(config, memory, counters, *scheme);
    else if (!config.attack.empty())
        attacker =
            std::make_unique<Attacker>(config, memory, counters, *scheme);
}

void
Guard::watchOver(const Host &host)
{
    if (schemeType(config.scheme).watchesTiming())
        watch.emplace(config, host, scheme->conditions, scheme->epochLength());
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

inline void
Guard::begin(Access *access)
{
    if (!access)
        return;
    access->plan.overlap = config.overlap;
    if (watch)
        watch->arrive(*access);
    if (attacker)
        attacker->beforeAccess(access->arrival);
}

inline void
Guard::load(Group group, uint8_t *plain, Access *access, bool charged)
{
    if (access && attacker)
        attacker->beforeLoad(group, *access);
    scheme->load(group, plain, access && charged ? &access->plan : nullptr);
}

/** Returns whether any of them is protected. */
bool
Guard::readPieces(Extent extent, uint8_t *bytes, Access *access, bool charged)
{
    bool any = false;
    forEachPiece(extent, [&](Extent piece, size_t offset) {
        const std::optional<Group> group = scheme->layout.find(piece.address);
        if (!group) {
            memory.read(piece, bytes + offset);
            return;
        }
        any = true;
        uint8_t plain[MaxGroup.count];
        load(*group, plain, access, charged);
        std::memcpy(bytes + offset,
                    plain + (piece.address - group->address).count,
                    piece.size.count);
    });
    return any;
}

void
Guard::read(Extent extent, uint8_t *bytes, Access *access, bool instruction)
{
    begin(access);
    bool charged = protectCode || !instruction;
    const std::optional<Group> group = scheme->layout.find(extent.address);
    if (group && group->address == extent.address &&
        extent.size == scheme->layout.groupSize)
        load(*group, bytes, access, charged);
    else
        charged &= readPieces(extent, bytes, access, charged);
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
    if (access && powerCuts)
        powerCuts->beforeStore(*group);
    scheme->store(*group, plain, access ? &access->plan : nullptr);
    if (access && access->flushes)
        scheme->lineFlushed(*group, access->plan);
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
Guard::age(Extent extent, bool write, Access *access, bool instruction)
{
    if (instruction && !protectCode)
        return;
    begin(access);
    Plan *const plan = access ? &access->plan : nullptr;
    forEachPiece(extent, [&](Extent piece, size_t) {
        const std::optional<Group> group = scheme->layout.find(piece.address);
        if (group && (!write || piece.size != scheme->layout.groupSize))
            scheme->age(*group, false, plan);
        if (group && write)
            scheme->age(*group, true, plan);
    });
    if (!plan)
        return;
    scheme->settle(*plan);
    if (watch)
        watch->count(extent, write);
    if (plan->reencrypts())
        book(extent, *access, true);
    else if (watch && accounting == Accounting::Full)
        watch->count(*plan);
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

bool
Guard::flushLine(Extent extent, Access &access)
{
    const std::optional<Group> group = scheme->layout.find(extent.address);
    if (!group)
        return false;
    access.plan.overlap = config.overlap;
    if (watch)
        watch->arrive(access);
    scheme->lineFlushed(*group, access.plan);
    return bookUnasked(extent, scheme->layout.groupSize, access);
}

bool
Guard::endEpoch(Access &access)
{
    if (watch)
        watch->endEpoch();
    access.plan.overlap = config.overlap;
    scheme->endEpoch(access.plan);
    // It is of no group, so it waits for no other access.
    const Address first(config.protected_ranges.front().first);
    return bookUnasked({first, Bytes(config.line_bytes)}, {}, access);
}

/** Of work for which the baseline has no transfer. */
bool
Guard::bookUnasked(Extent extent, Bytes span, Access &access)
{
    scheme->settle(access.plan);
    if (access.plan.steps().empty() || accounting != Accounting::Full)
        return false;
    access.charged = true;
    access.extent = extent;
    access.span = {extent.address.alignedDown(scheme->layout.groupSize), span};
    countTraffic(access.plan, counters);
    if (watch)
        watch->count(access.plan);
    return true;
}

inline void
Guard::finish(Extent extent, Access &access, bool charged)
{
    if (charged)
        scheme->settle(access.plan);
    book(extent, access, charged);
}

inline void
Guard::book(Extent extent, Access &access, bool charged)
{
    const Bytes group_size = scheme->layout.groupSize;
    const Address first = extent.address.alignedDown(group_size);
    access.charged = charged;
    access.extent = extent;
    access.span = {first, std::max(group_size, extent.end() - first)};

    Plan &plan = access.plan;
    if (charged) {
        if (attacker) {
            if (const std::optional<Group> group = scheme->layout.find(first))
                attacker->afterAccess(*group, !access.isRead, access.arrival);
        }
        if (powerCuts)
            powerCuts->afterAccess(access);
        if (trailer.count)
            plan.addTrailers(group_size, Address(config.metadata_base),
                             trailer);
    }
    if (accounting) {
        account(*accounting, access);
        countTraffic(plan, counters);
    }
    if (watch)
        watch->count(plan);
}

} // namespace cryptoguard
