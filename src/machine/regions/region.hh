#ifndef __MACHINE_REGIONS_REGION_HH__
#define __MACHINE_REGIONS_REGION_HH__

#include <cstdint>

namespace cryptoguard
{

/**
 * Decides what part of one core's run is counted. A host tells it of each
 * event, and does what it answers. docs/regions.md has the rules.
 */
class Region
{
  public:
    enum class Event
    {
        // The markers come first.
        WorkBegin,
        WorkEnd,
        Reset,
        Dump,
        DumpAndReset,
        /** The instructions to skip and to warm up on are over. */
        Warm,
        /** As many instructions are counted as were asked for. */
        Full,
        Exit,
        /** The program starts again, and its markers act as they did. */
        Lap
    };

    enum class Effect
    {
        None,
        /** Zero the counters. */
        Restart,
        /** Add the counters to the result. */
        Keep
    };

    /**
     * @param awaits_marker Count nothing until a marker says so.
     * @param measure How many instructions to count; 0 means all.
     */
    Region(bool warm, bool awaits_marker, uint64_t measure)
        : awaitsMarker(awaits_marker), measure(measure), warm(warm),
          lap{!awaits_marker}
    {}

    /** @param instructions How many the core has executed. */
    Effect on(Event event, uint64_t instructions);

    bool isWarm() const { return warm; }
    bool counting() const { return warm && lap.inside; }
    bool hasSeenMarker() const { return seenMarker; }
    /** Beside other cores, one that is full runs on, and counts no more. */
    bool full() const { return measure && keptInstructions >= measure; }

    /** The core's instructions when the counters were last zeroed. */
    uint64_t openedAt() const { return from; }
    /** The core's instructions when Full is due, or more than it can have. */
    uint64_t fullAt() const
    {
        return measure && counting() ? from + measure - keptInstructions
                                     : ~uint64_t(0);
    }
    /** The instructions in the result so far. */
    uint64_t kept() const { return keptInstructions; }

  private:
    /** What the markers of one run of the program have said. */
    struct Markers
    {
        bool inside;
        bool marked = false, workMarked = false, kept = false;
        /** Work items may nest, and those of threads overlap. */
        uint64_t depth = 0;
    };

    Effect effectOf(Event event);
    Effect open();
    Effect close();

    const bool awaitsMarker;
    const uint64_t measure;
    bool warm, seenMarker = false;
    Markers lap;
    uint64_t from = 0, keptInstructions = 0;
};

} // namespace cryptoguard

#endif // __MACHINE_REGIONS_REGION_HH__
