#ifndef __MEM_CRYPTO_GUARD_CORE_REGION_HH__
#define __MEM_CRYPTO_GUARD_CORE_REGION_HH__

#include <cstdint>

namespace cryptoguard
{

/**
 * Decides what part of a run is counted. A host tells it of each event, and
 * does what it answers. docs/regions.md has the rules.
 */
class Region
{
  public:
    enum class Event
    {
        WorkBegin,
        WorkEnd,
        Reset,
        Dump,
        DumpAndReset,
        /** The instructions to skip and to warm up on are over. */
        Warm,
        /** As many instructions are counted as were asked for. */
        Full,
        Exit
    };

    enum class Effect
    {
        None,
        /** Zero the counters. */
        Restart,
        /** Add the counters to the result. */
        Keep
    };

    /** @param awaits_marker Count nothing until a marker says so. */
    Region(bool warm, bool awaits_marker) : warm(warm), inside(!awaits_marker)
    {}

    Effect on(Event event);
    bool counting() const { return warm && inside; }

  private:
    Effect open();
    Effect close();

    bool warm, inside;
    bool marked = false, workMarked = false, kept = false;
    /** Work items may nest, and those of threads overlap. */
    uint64_t depth = 0;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_REGION_HH__
