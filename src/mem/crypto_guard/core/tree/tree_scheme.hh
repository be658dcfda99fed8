#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_TREE_SCHEME_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_TREE_SCHEME_HH__

// A scheme registers at start-up, so its file must define what type() uses.
#include "mem/crypto_guard/core/tree/counter_tree.hh"
#include "mem/crypto_guard/core/tree/shared_macs.hh"

namespace cryptoguard::tree
{

inline const Counter PageReencryptions{"pageReencryptions",
                                       "Overflows that re-encrypted data",
                                       "page_reencryptions"};

/**
 * GCM with short tags, and counters in memory under a tree.
 *
 * If the tree orders its steps, as a counter tree does, each step waits only
 * for what it needs. Memory is then taken to have been sealed at boot, with
 * every counter at zero, so an overflow costs as much in a block that the
 * program has hardly used as in any other.
 *
 * If not, as under a hash tree, plans run in stages, and a counter of zero
 * says that its group was never written.
 */
class TreeScheme : public Scheme
{
  public:
    using Designer = std::function<Design(const Config &)>;

    /** It has the parameters and the counters of every part. */
    static SchemeType type(const std::string &name, const std::string &summary,
                           Designer designer);

    /** @throws ConfigError if the parts do not fit together. */
    TreeScheme(const Context &context, const Design &design);

    void load(Group group, uint8_t *plain, Plan *plan) override;
    void store(Group group, const uint8_t *plain, Plan *plan) override;
    Ageing ageing() const override;
    void age(Group group, bool stores, Plan *plan) override;
    void settle(Plan &plan) override;
    void flush() override;
    void evict(Group group) override;

    Footprint footprint(Group group) const override;
    Extent carriedWith(Extent transfer) const override
    {
        return geometry.spillOf(transfer.address);
    }
    uint64_t timestamp(Group group) override;
    void save(std::ostream &out) const override;
    void restore(std::istream &in) override;

    /** The root is taken to be in a register that outlasts the power. */
    void saveNonVolatile(std::ostream &out) const override;
    void recover(std::istream &kept, Plan &plan) override;

  protected:
    // Hooks. Those with a pointer hear of functional accesses too.

    /** Called when a timed load has all of its own steps. */
    virtual void loaded(Group group, Plan &plan) {}
    /** Called when a store has moved a counter on, and is otherwise done. */
    virtual void advanced(Group group, const Advance &advance, Plan *plan) {}
    /** Called when a store or an overflow has written a group and its MAC. */
    virtual void stored(Group group, const uint8_t *sealed, const Block &mac,
                        StepId ready, Plan *plan)
    {}

    /** Whether a group in memory was sealed under a counter. It is free. */
    bool isSealedUnder(Group group, uint64_t counter);

    const Geometry geometry;
    const CounterFormat &format;
    MetadataStore metadata;
    const std::unique_ptr<MacStore> macs;
    const Message message;

  private:
    static std::unique_ptr<IntegrityTree> makeTree(const Context &context,
                                                   const Design &design,
                                                   const Geometry &geometry);
    std::unique_ptr<MacStore> makeMacs(const Context &context,
                                       const Design &design);

    Block planLoad(Group group, StepId data,
                   const MetadataStore::Found &counter, Plan &plan);
    void open(Group group, uint64_t counter, const Block &mac, uint8_t *plain);
    /**
     * @param plain Null if memory lacks the group.
     * @param timed The plan, if the transfers are not in it yet.
     */
    void seal(Group group, uint64_t counter, const uint8_t *plain,
              StepId ready, Plan *plan, Traffic traffic, Plan *timed);

    /** Calls visit(group, was, is) for each that an overflow has changed. */
    template <typename Visit>
    void forEachChanged(Group cause, const Advance &advance, Visit visit);
    void reencryptInStages(Group cause, const Advance &advance, Plan *plan);
    void reencryptAtOnce(Group cause, const Advance &advance, StepId ready,
                         Plan &plan);

    const GroupCipher cipher;
    const bool speculative, staged, hasOwnMacs;
};

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_TREE_SCHEME_HH__
