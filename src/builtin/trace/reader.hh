#ifndef __BUILTIN_TRACE_READER_HH__
#define __BUILTIN_TRACE_READER_HH__

#include <array>
#include <string>

#include "builtin/trace/formats.hh"
#include "builtin/trace/timeline.hh"
#include "machine/cpu/miss.hh"

namespace cryptoguard::builtin
{

/** What a core does, in a trace that has every access. */
struct Action
{
    enum Kind
    {
        /** It begins an instruction, to which the rest belong. */
        Fetch,
        Load,
        Store
    };

    /** A core moves so many bytes at once, which span two lines at most. */
    static constexpr unsigned Longest = 16;

    /** ChampSim's numbers for some registers. */
    static constexpr uint8_t StackPointer = 6, Flags = 25, Pc = 26;

    Kind kind;
    uint64_t address;
    /** A Fetch of no bytes is an instruction whose address is not known. */
    unsigned size;
    /** A Fetch's registers, where known. Zero is none. */
    std::array<uint8_t, 2> outputs{};
    std::array<uint8_t, 4> inputs{};
    /** Whether it is known to be a branch, and one that is taken. */
    bool branches = false, taken = false;
};

/** How a trace is to be read. */
struct Reading
{
    /** cryptoguard, champsim, cloudsuite, or one of textFormats(). */
    std::string format;
    /** Whether it is played as Misses, and not as Actions. */
    bool of_misses = true;
    /** The bytes in one unit of its addresses. */
    uint64_t unit = 1;
    /** The core's cycles in one unit of its times. Zero if it has none. */
    double time_scale = 0;
};

/** Reads one of the formats of docs/traces.md, from its start. */
class Reader
{
  public:
    class Sink
    {
      public:
        virtual ~Sink() = default;
        /** Among Actions, one of kind Last is work that uses no memory. */
        virtual void take(const Miss &miss) = 0;
        virtual void take(const Action &action) = 0;
    };

    Reader(const Reading &reading, Input::Source source, Sink &sink);

    /**
     * Hand the sink what the next record holds. Returns false at the end.
     *
     * @throws Failure if it is damaged.
     */
    bool next() { return (this->*read)(); }

  private:
    bool readOwn();
    template <typename Instruction>
    bool readChampSim();
    bool readText();

    uint64_t bytesAt(uint64_t address) const;
    /** The cycles since the last record that had a time. */
    uint64_t gapTo(uint64_t time);
    void playMiss(const Record &record);
    void playData(const Record &record);
    void playAccess(const Record &record);
    void transfer(const Record &record);

    const Reading reading;
    Input input;
    Sink &sink;
    bool (Reader::*read)();
    const TextFormat *format = nullptr;

    uint64_t owedCycles = 0;
    Timeline timeline;
    uint64_t lastTime = 0, lastCycle = 0;
    /** Until there is a fetch, the accesses so far. */
    uint64_t strays = 0;
    bool hasFetched = false;
    /** The instruction whose read was last, since a write may be its too. */
    uint64_t readingPc = Record::Absent;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_TRACE_READER_HH__
