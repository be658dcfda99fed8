// After Wang et al., ISCA 2024. docs/baselines.md says what is assumed.

#include <algorithm>

#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/crypto/sha3.hh"
#include "mem/crypto_guard/core/crypto/xts.hh"
#include "mem/crypto_guard/core/tree/tree_scheme.hh"

namespace cryptoguard::tree
{

namespace
{

const Count FallBack =
    Count("fall_back_pct", 60,
          "Write with no counter while more of the bandwidth is in use")
        .between(1, 100);
const Count EpochLength =
    Count("epoch_ns", 10'000, "How often it looks at the bandwidth in use")
        .between(100, 1'000'000'000);
const Count Memos =
    Count("memo_entries", 128, "Counter values whose AES it remembers")
        .between(0, 4096);

const Counter CounterModeWrites{"counterModeWrites",
                                "Write-backs in counter mode"};
const Counter CounterlessWrites{"counterlessWrites",
                                "Write-backs that fell back to XTS"};
const Counter CounterlessReads{"counterlessReads", "Reads of such lines"};
const Counter MemoMisses{"memoMisses",
                         "Reads that waited for the AES of their counter"};

/** A line's ECC bits hold a MAC, and then its counter or this. */
constexpr uint64_t Counterless = ~uint64_t(0);
constexpr unsigned MacBytes = 8, CounterBits = 56;

Design
counterLight(const Config &)
{
    static const PackedSplitCounters of_64(64);
    Design design{{&of_64}};
    design.dataSlot = Bytes(sizeof(Block));
    return design;
}

/** A read trusts the counter beside its line. Only writes use the tree. */
class CounterLight : public TreeScheme
{
  public:
    explicit CounterLight(const Context &context)
        : TreeScheme(context, counterLight(context.config)),
          gcm(config, 8 * MacBytes),
          xts(deriveKey(parseKey(config.key), KeyUse::Counterless),
              deriveKey(parseKey(config.key), KeyUse::XtsTweak)),
          sha3(deriveKey(parseKey(config.key), KeyUse::Sha3Mac),
               layout.groupSize.count),
          memos(config[Memos], Counterless),
          counted(counters[CounterModeWrites]),
          uncounted(counters[CounterlessWrites]),
          slowReads(counters[CounterlessReads]), misses(counters[MemoMisses])
    {}

    void load(Group group, uint8_t *plain, Plan *plan) override
    {
        const StepId data =
            plan ? plan->read(dataOf(group), Traffic::Data) : NoStep;
        auto [mac, tag] = macs->read(group, plan, Traffic::Tag);
        const uint64_t counter = counterIn(mac, group);
        if (plan)
            planLoad(counter, data, tag, *plan);
        if (!isWritten(group))
            return std::fill(plain, plain + layout.groupSize.count, 0);

        memory.read(dataOf(group), plain);
        mac = truncated(mac, 8 * MacBytes);
        if (counter >> CounterBits == 0)
            return gcm.open(group, counter, mac, plain);
        if (counter != Counterless || mac != counterlessMac(group, plain))
            throw Violation(group.address, "the MAC does not match the data");
        applyXts(Direction::Decrypt, group, plain, plain);
    }

    void store(Group group, const uint8_t *plain, Plan *plan) override
    {
        StepId ready = NoStep;
        const uint64_t counter = plan ? planStore(group, *plan, ready)
                                      : counterIn(macs->get(group), group);
        uint8_t sealed[MaxGroup.count];
        Block mac;
        if (counter == Counterless) {
            applyXts(Direction::Encrypt, group, plain, sealed);
            mac = counterlessMac(group, sealed);
        } else {
            mac = gcm.seal(group, counter, plain, sealed);
        }
        memory.write(dataOf(group), sealed);
        if (plan)
            plan->write(dataOf(group), Traffic::Data, {ready});
        keep(group, mac, counter, ready, plan);
    }

    Ageing ageing() const override { return Ageing::LoadsAndStores; }
    void age(Group group, bool stores, Plan *plan) override
    {
        StepId ready = NoStep;
        if (plan && stores)
            keep(group, {}, planStore(group, *plan, ready), ready, plan);
        else if (plan)
            isRemembered(
                counterIn(macs->read(group, plan, Traffic::Tag).mac, group));
    }

    Ticks epochLength() const override
    {
        return Nanosecond * config[EpochLength];
    }
    void endEpoch(Plan &) override
    {
        fallsBack = 100 * conditions.utilisation > double(config[FallBack]);
    }

  private:
    uint64_t counterIn(const Block &bits, Group group) const
    {
        return isWritten(group) ? loadBig(&bits[MacBytes], 8) : 0;
    }
    void keep(Group group, Block bits, uint64_t counter, StepId ready,
              Plan *plan)
    {
        storeBig(&bits[MacBytes], 8, counter);
        macs->write(group, bits, ready, plan, Traffic::Tag);
        states.at(group.index).written = true;
    }

    /** The table keeps the values that were read last. */
    bool isRemembered(uint64_t counter)
    {
        slowReads += counter == Counterless;
        if (counter == Counterless)
            return false;
        auto found = std::find(memos.begin(), memos.end(), counter);
        const bool hit = found != memos.end();
        misses += !hit;
        if (!hit && !memos.empty())
            *--found = counter;
        if (!memos.empty())
            std::rotate(memos.begin(), found, found + 1);
        return hit;
    }

    /** The AES of the address needs no data, whichever mode the line has. */
    void planLoad(uint64_t counter, StepId data, StepId tag, Plan &plan)
    {
        const StepId early = plan.keyStream(message, NoStep, {data});
        if (isRemembered(counter)) {
            plan.deliver(plan.finish(message, early, {data, tag}));
        } else if (counter != Counterless) {
            const StepId late = plan.aes(1, {tag == NoStep ? data : tag});
            plan.deliver(plan.finish(message, early, {data, late}));
        } else {
            plan.deliver(
                plan.join({plan.aes(groupBlocks(), {early, data, tag}),
                           plan.sha3(sha3.permutations, {data})}));
        }
    }

    /**
     * Returns the line's new counter. An overflow moves its neighbours' on
     * too, but each still has its own beside it, so none is encrypted again.
     */
    uint64_t planStore(Group group, Plan &plan, StepId &ready)
    {
        (fallsBack ? uncounted : counted)++;
        if (fallsBack) {
            ready =
                plan.sealing(plan.aes(groupBlocks() + 1, {plan.verified()}));
            ready = plan.sealing(plan.sha3(sha3.permutations, {ready}));
            return Counterless;
        }
        plan.letReadsPass();
        const BlockId id = geometry.counterBlockOf(group);
        const MetadataStore::Found found = metadata.read(id, &plan);
        const Advance advance(format, found.bytes, geometry.slotOf(group),
                              group.address);
        metadata.put(id, advance.after, &plan);
        ready = plan.seal(message, {plan.verified(), found.checked});
        return advance.counter;
    }

    void applyXts(Direction way, Group group, const uint8_t *in, uint8_t *out)
    {
        xts.apply(way, Xts::tweakOf(group.address.value),
                  {in, layout.groupSize.count}, out);
    }
    Block counterlessMac(Group group, const uint8_t *sealed) const
    {
        return truncated(sha3.of(Xts::tweakOf(group.address.value), sealed),
                         8 * MacBytes);
    }

    const GroupCipher gcm;
    const Xts xts;
    const Sha3Mac sha3;
    std::vector<uint64_t> memos;
    bool fallsBack = false;
    uint64_t &counted, &uncounted, &slowReads, &misses;
};

const bool registered = [] {
    SchemeType type = TreeScheme::type(
        "counter-light",
        "Counter-light: counters in the ECC bits, and XTS under load",
        counterLight);
    type.catches.replay = false;
    type.ignoresTiming = false;
    type.parameters = {MetadataCacheBytes,
                       MetadataCacheWays,
                       MetadataCacheWrite,
                       TagPlace,
                       FallBack,
                       EpochLength,
                       Memos};
    type.own = {{TagPlace.name, std::string("ecc")}};
    type.counters.insert(type.counters.end(), {CounterlessReads, MemoMisses});
    type.modes = {CounterModeWrites, CounterlessWrites};
    type.make = makeScheme<CounterLight>;
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard::tree
