// That a scheme's claims hold in all of the memory that it was given, and
// however busy it is.

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include "conformance/checks.hh"
#include "mem/crypto_guard/core/registry.hh"

namespace cryptoguard::conformance
{

namespace
{

/** Zeros of any size, which cost the host only what is touched. */
class SparseMemory : public Memory
{
  public:
    void read(Extent extent, uint8_t *out) override
    {
        forEachPiece(extent, [&](uint8_t *piece, size_t size) {
            out = std::copy_n(piece, size, out);
        });
    }

    void write(Extent extent, const uint8_t *in) override
    {
        forEachPiece(extent, [&](uint8_t *piece, size_t size) {
            std::copy_n(in, size, piece);
            in += size;
        });
    }

  private:
    static constexpr uint64_t Piece = 64;

    template <typename Visit>
    void forEachPiece(Extent extent, Visit visit)
    {
        const uint64_t end = extent.end().value;
        for (uint64_t at = extent.address.value, size; at < end; at += size) {
            size = std::min(end - at, Piece - at % Piece);
            visit(pieces[at / Piece].data() + at % Piece, size);
        }
    }

    std::unordered_map<uint64_t, std::array<uint8_t, Piece>> pieces;
};

/** A guard over the whole of its memory. */
struct Target
{
    Target(const Config &config, uint64_t seed)
        : guard(config, memory), scheme(guard.protection()), random(seed)
    {}

    Extent extentOf(Group group) const
    {
        return {group.address, scheme.layout.groupSize};
    }
    Data anyData() { return randomData(random, guard.config.group_bytes); }

    void prepare(const Move &move)
    {
        comeTo(move, guard,
               [&] { guard.endEpoch(*access.behind(move.depth)); });
    }

    void write(const Move &move, const Data &data)
    {
        prepare(move);
        guard.write(extentOf(move.group), data.data(),
                    access.behind(move.depth));
    }

    void read(const Move &move)
    {
        prepare(move);
        uint8_t byte;
        guard.read({move.group.address, Bytes(1)}, &byte,
                   access.behind(move.depth));
    }

    /** Every write is of the same data. */
    void run(const Surge &surge, const Data &data)
    {
        for (const Move &move : surge)
            move.isWrite ? write(move, data) : read(move);
    }

    SparseMemory memory;
    Guard guard;
    Scheme &scheme;
    Random random;
    Arrivals access;
};

/** Makes each attack that a scheme claims to catch, on whatever it wrote. */
class Assault
{
  public:
    Assault(const Config &config, uint64_t seed) : target(config, seed)
    {
        const Catches claims = schemeType(config.scheme).catches;
        if (claims.spoof)
            kinds.push_back(Spoof);
        if (claims.relocate)
            kinds.push_back(Relocation);
        if (claims.replay)
            kinds.insert(kinds.end(), {Replay, ReplayWithCounters});
    }

    /**
     * Twice, so that a group has an old copy that was made in the same way.
     * The second time, each read is of a forged group. The written groups are
     * attacked only afterwards, since an attack would ease the load.
     */
    void run(const Surge &surge)
    {
        for (const Move &move : surge)
            move.isWrite ? target.write(move, target.anyData())
                         : target.read(move);
        std::map<uint64_t, Patches> copies;
        for (const Move &move : surge) {
            if (move.isWrite)
                copies[move.group.index] = exposed(move.group);
        }
        for (const Move &move : surge) {
            if (move.isWrite) {
                target.write(move, target.anyData());
                old[move.group.index] = copies[move.group.index];
            } else {
                target.prepare(move);
                attack(move, true);
            }
        }
        for (const Move &move : surge) {
            if (move.isWrite)
                attack(move, false);
        }
    }

    Target target;

  private:
    enum Kind
    {
        Spoof,
        Relocation,
        Replay,
        ReplayWithCounters
    };

    Patches exposed(Group group)
    {
        target.scheme.evict(group);
        return footprintIn(target.memory, target.scheme, group);
    }

    /** Nothing, if there is no other group to move. */
    Patches forgery(Kind kind, Group group)
    {
        Patches forged = exposed(group);
        if (kind == Spoof) {
            const bool of_tag =
                !forged[1].second.empty() && target.random() % 4 == 0;
            Data &data = forged[of_tag].second;
            const uint64_t bit = target.random() % (8 * data.size());
            data[bit / 8] ^= 1 << bit % 8;
        } else if (kind == Relocation) {
            if (!other || other->index == group.index)
                return {};
            const Patches source = exposed(*other);
            for (size_t part : {0, 1}) {
                forged[part].second = source[part].second;
                forged[part].second.resize(forged[part].first.size.count);
            }
        } else {
            forged = old.at(group.index);
            // Old counters may be caught for a neighbour's sake alone.
            if (kind == Replay)
                forged.resize(2);
        }
        return forged;
    }

    /** In a deep queue, the kinds take turns, which keeps the check quick. */
    void attack(const Move &move, bool timed)
    {
        static const char *const names[] = {
            "a flipped bit", "a moved group", "an old group",
            "an old group with its old counters"};
        const Kind turn = kinds[target.random() % kinds.size()];
        for (Kind kind : kinds) {
            if (move.depth >= 64 && kind != turn)
                continue;
            const Patches forged = forgery(kind, move.group);
            if (forged.empty() ||
                refusesForgery(target.guard, target.memory, move.group, forged,
                               timed ? target.access.behind(move.depth)
                                     : nullptr))
                continue;
            throw Fault(std::string("it accepted ") + names[kind] + " at " +
                        toString(move.group.address) +
                        (timed ? ", read" : ", written") + " with " +
                        std::to_string(move.depth) + " accesses in flight");
        }
        other = move.group;
    }

    /** Those that the scheme claims to catch. */
    std::vector<Kind> kinds;
    /** By its index, each group as it was before its last write. */
    std::map<uint64_t, Patches> old;
    /** The group that was attacked last. */
    std::optional<Group> other;
};

} // anonymous namespace

void
catchesAttacksAnywhere(const Config &config, uint64_t seed)
{
    Assault assault(config, seed);
    const Layout &layout = assault.target.scheme.layout;
    Surge idle{{layout.at(0), true, 0},
               {layout.at(layout.groups() - 1), true, 0}};
    for (uint64_t part = 1; part < 64; part++) {
        idle.push_back({layout.at(layout.groups() * part / 64), true, 0});
        idle.push_back({lowGroup(layout, assault.target.random), true, 0});
    }
    assault.run(idle);
}

void
catchesAttacksUnderLoad(const Config &config, uint64_t seed)
{
    Assault assault(config, seed);
    Target &target = assault.target;
    for (const Surge &surge : surgesOver(target.scheme.layout, target.random))
        assault.run(surge);
}

void
meetsEachMode(const Config &config, uint64_t seed)
{
    Target target(config, seed);
    for (const Surge &surge : surgesOver(target.scheme.layout, target.random))
        target.run(surge, target.anyData());
    for (const Counter &mode : schemeType(config.scheme).modes) {
        if (!target.guard.counters[mode])
            throw Fault("no load made it count " + mode.name +
                        ", so nothing is known of that mode");
    }
}

void
hidesDataUnderLoad(const Config &config, uint64_t seed)
{
    Target target(config, seed);
    for (const Surge &surge :
         surgesOver(target.scheme.layout, target.random)) {
        auto ciphertexts = [&](const Data &data) {
            target.run(surge, data);
            target.guard.flush();
            std::map<uint64_t, Data> found;
            for (const Move &move : surge) {
                if (move.isWrite)
                    found[move.group.index] =
                        bytesIn(target.memory, target.extentOf(move.group));
            }
            return found;
        };
        const Data secret(config.group_bytes, Secret), next = target.anyData();
        const auto first = ciphertexts(secret), second = ciphertexts(next);
        std::set<Data> seen;
        for (const auto &[index, ciphertext] : first) {
            expectNoSecretIn(ciphertext);
            expect(seen.insert(ciphertext).second,
                   "equal data at two addresses has equal ciphertext");
            if (!schemeType(config.scheme).readOnly)
                expectAnotherPad(secret, ciphertext, next, second.at(index));
        }
    }
}

} // namespace cryptoguard::conformance
