#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_TREE_SCHEME_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_TREE_SCHEME_HH__

#include "mem/crypto_guard/core/tree/counter_format.hh"
#include "mem/crypto_guard/core/tree/group_cipher.hh"
#include "mem/crypto_guard/core/tree/mac_place.hh"

namespace cryptoguard::tree
{

inline const Counter PageReencryptions{"pageReencryptions",
                                       "Overflows that re-encrypted data",
                                       "page_reencryptions"};

/** What a scheme with counters in memory is put together from. */
struct Parts
{
    Geometry geometry;
    const CounterFormat &counters;
    std::unique_ptr<IntegrityTree> tree;
    MetadataCache cache;
    std::function<std::unique_ptr<MacPlace>(MetadataStore &)> macs;
};

/**
 * GCM with short tags, and counters in memory. A type that makes one lists
 * PageReencryptions, MetadataHits and MetadataMisses as its counters.
 */
class TreeScheme : public Scheme
{
  public:
    TreeScheme(const Context &context, Parts parts);

    void load(Group group, uint8_t *plain, Plan *plan) override;
    void store(Group group, const uint8_t *plain, Plan *plan) override;
    void settle(Plan &plan) override;
    void flush() override { metadata.flush(); }
    void evict(Group group) override;

    Footprint footprint(Group group) const override;
    uint64_t timestamp(Group group) override;
    void save(std::ostream &out) const override;
    void restore(std::istream &in) override;

  private:
    void open(Group group, uint64_t counter, uint8_t *plain, Plan *plan,
              Traffic traffic);
    void seal(Group group, uint64_t counter, const uint8_t *plain, Plan *plan,
              Traffic traffic);
    void reencryptPage(Group cause, const BlockBytes &before,
                       const BlockBytes &after, Plan &plan);

    const Geometry geometry;
    const CounterFormat &format;
    MetadataStore metadata;
    const std::unique_ptr<MacPlace> macs;
    const GroupCipher cipher;
    const Message message;
    const bool speculative;
};

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_TREE_SCHEME_HH__
