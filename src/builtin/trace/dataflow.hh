#ifndef __BUILTIN_TRACE_DATAFLOW_HH__
#define __BUILTIN_TRACE_DATAFLOW_HH__

#include <algorithm>
#include <array>
#include <initializer_list>

#include "builtin/trace/recorder.hh"

namespace cryptoguard::builtin
{

/**
 * Tells a recorder which read from memory each address comes from, so that a
 * replay overlaps only misses that a core could. A value comes from the latest
 * read that went into it: through registers, a line that it filled, or a
 * store.
 */
class Dataflow
{
  public:
    using Register = uint8_t;

    explicit Dataflow(Recorder &recorder) : recorder(recorder) {}

    uint64_t sourceOf(std::initializer_list<Register> inputs) const
    {
        uint64_t source = 0;
        for (Register input : inputs)
            source = std::max(source, registers[input]);
        return source;
    }
    void define(Register output, uint64_t source)
    {
        registers[output] = source;
    }

    /** Before the caches see an access. */
    void begin(bool store, uint64_t address_source)
    {
        recorder.needs = address_source;
        recorder.storing = store;
        (store ? recorder.stores : recorder.loads)++;
        readsBefore = recorder.lastRead();
    }

    /** After they have. Returns where the value that was loaded comes from. */
    uint64_t load(uint64_t address)
    {
        noteFill(address);
        return std::max({recorder.needs, lines.of(address / LineBytes),
                         words.of(address / 8)});
    }
    void store(uint64_t address, uint64_t value_source)
    {
        noteFill(address);
        words.set(address / 8, value_source);
    }

  private:
    /** A core forgets a miss long before these tables do. */
    class Recent
    {
      public:
        uint64_t of(uint64_t key) const
        {
            const auto &[known, source] = entries[key % entries.size()];
            return known == key ? source : 0;
        }
        void set(uint64_t key, uint64_t source)
        {
            entries[key % entries.size()] = {key, source};
        }

      private:
        std::array<std::pair<uint64_t, uint64_t>, 1021> entries{};
    };

    static constexpr uint64_t LineBytes = 64;

    void noteFill(uint64_t address)
    {
        if (recorder.lastRead() != readsBefore && !recorder.storing)
            lines.set(address / LineBytes, recorder.lastRead());
    }

    Recorder &recorder;
    std::array<uint64_t, 256> registers{};
    Recent lines, words;
    uint64_t readsBefore = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_TRACE_DATAFLOW_HH__
