#include "mem/crypto_guard/core/tree/packed_counters.hh"

namespace cryptoguard::tree
{

namespace
{

class Whole : public CounterFormat
{
  public:
    unsigned slots() const override { return 8; }

    uint64_t get(const BlockBytes &block, unsigned slot) const override
    {
        return Row[slot].of(block);
    }

    bool advance(BlockBytes &block, unsigned slot) const override
    {
        Row[slot].set(block, get(block, slot) + 1);
        return false;
    }

  private:
    static constexpr Field Row{0, Bits};
};

} // anonymous namespace

const CounterFormat &
wholeCounters()
{
    static const Whole format;
    return format;
}

uint64_t
PackedSplitCounters::get(const BlockBytes &block, unsigned slot) const
{
    return loadBig(&block[0], 8) << minors.width | minors[slot].of(block);
}

bool
PackedSplitCounters::advance(BlockBytes &block, unsigned slot) const
{
    const uint64_t minor = minors[slot].of(block);
    if (minor < minors.limit()) {
        minors[slot].set(block, minor + 1);
        return false;
    }
    const uint64_t major = loadBig(&block[0], 8);
    block = {};
    storeBig(&block[0], 8, major + 1);
    return true;
}

} // namespace cryptoguard::tree
