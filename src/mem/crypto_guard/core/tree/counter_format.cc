#include "mem/crypto_guard/core/tree/counter_format.hh"

#include "mem/crypto_guard/core/crypto/block.hh"

namespace cryptoguard::tree
{

namespace
{

class Monolithic : public CounterFormat
{
  public:
    unsigned slots() const override { return 8; }

    uint64_t get(const BlockBytes &block, unsigned slot) const override
    {
        return loadBig(&block[8 * slot], 8);
    }

    bool advance(BlockBytes &block, unsigned slot) const override
    {
        storeBig(&block[8 * slot], 8, get(block, slot) + 1);
        return false;
    }
};

class Split : public CounterFormat
{
  public:
    unsigned slots() const override { return 64; }

    uint64_t get(const BlockBytes &block, unsigned slot) const override
    {
        const uint64_t minor = minorOf(block, slot);
        return minor ? majorOf(block) << MinorBits | minor : 0;
    }

    bool advance(BlockBytes &block, unsigned slot) const override
    {
        if (minorOf(block, slot) < MinorMask) {
            setMinor(block, slot, minorOf(block, slot) + 1);
            return false;
        }
        storeBig(&block[0], 8, majorOf(block) + 1);
        for (unsigned other = 0; other < slots(); other++)
            setMinor(block, other, minorOf(block, other) ? 1 : 0);
        return true;
    }

  private:
    static constexpr unsigned MinorBits = 7;
    static constexpr uint64_t MinorMask = (1 << MinorBits) - 1;

    // Each seven bytes after the major hold eight minors.
    static size_t rowOf(unsigned slot) { return 8 + slot / 8 * MinorBits; }
    static unsigned shiftOf(unsigned slot) { return slot % 8 * MinorBits; }

    static uint64_t majorOf(const BlockBytes &block)
    {
        return loadBig(&block[0], 8);
    }

    static uint64_t minorOf(const BlockBytes &block, unsigned slot)
    {
        return loadBig(&block[rowOf(slot)], MinorBits) >> shiftOf(slot) &
               MinorMask;
    }

    static void setMinor(BlockBytes &block, unsigned slot, uint64_t value)
    {
        const uint64_t change = minorOf(block, slot) ^ value;
        uint8_t *row = &block[rowOf(slot)];
        storeBig(row, MinorBits,
                 loadBig(row, MinorBits) ^ change << shiftOf(slot));
    }
};

} // anonymous namespace

const CounterFormat &
monolithicCounters()
{
    static const Monolithic format;
    return format;
}

const CounterFormat &
splitCounters()
{
    static const Split format;
    return format;
}

} // namespace cryptoguard::tree
