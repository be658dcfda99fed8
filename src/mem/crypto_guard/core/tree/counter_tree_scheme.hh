#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_COUNTER_TREE_SCHEME_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_COUNTER_TREE_SCHEME_HH__

#include "mem/crypto_guard/core/tag_store.hh"
// A scheme registers at start-up, so its file must define what type() uses.
#include "mem/crypto_guard/core/tree/cache_parameters.hh"
#include "mem/crypto_guard/core/tree/counter_tree.hh"
#include "mem/crypto_guard/core/tree/tree_scheme.hh"

namespace cryptoguard::tree
{

/**
 * GCM with short tags, under a CounterTree. Memory is taken to have been
 * sealed at boot, with every counter at zero. So an overflow costs as much in
 * a block that the program has hardly used as in any other.
 */
class CounterTreeScheme : public Scheme
{
  public:
    using Designer = std::function<Design(const Config &)>;

    static SchemeType type(const std::string &name, const std::string &summary,
                           Designer designer);

    CounterTreeScheme(const Context &context, const Design &design);

    void load(Group group, uint8_t *plain, Plan *plan) override;
    void store(Group group, const uint8_t *plain, Plan *plan) override;
    void settle(Plan &plan) override { metadata.settle(plan); }
    void flush() override;
    void evict(Group group) override;

    Footprint footprint(Group group) const override;
    uint64_t timestamp(Group group) override;
    void save(std::ostream &out) const override;
    void restore(std::istream &in) override;

  protected:
    /** Called when a store has put a group and its MAC in memory. */
    virtual void stored(Group group, const uint8_t *sealed, const Block &mac,
                        StepId ready, Plan *plan)
    {}

    const Geometry geometry;

  private:
    void open(Group group, uint64_t counter, uint8_t *plain);
    Block seal(Group group, uint64_t counter, const uint8_t *plain,
               uint8_t *sealed);
    void reencryptOthers(Group cause, const Advance &advance, StepId ready,
                         Plan &plan);

    const CounterFormat &format;
    const GroupCipher cipher;
    const Message message;
    const bool speculative;
    MetadataStore metadata;
    TagStore tags;
};

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_COUNTER_TREE_SCHEME_HH__
