#ifndef __BUILTIN_TRACE_RECORDER_HH__
#define __BUILTIN_TRACE_RECORDER_HH__

#include <functional>
#include <string>

#include "machine/cpu/miss.hh"
#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard::builtin
{

/** Writes what reaches memory as a trace. Cycles are those of Memories. */
class Recorder
{
  public:
    using Sink = std::function<void(const std::string &)>;

    Recorder(Sink sink, Bytes line) : sink(std::move(sink)), line(line) {}

    // The front end keeps these up to date.

    uint64_t instructions = 0, loads = 0, stores = 0;
    /** Of the access under way: the read that its address comes from, or 0. */
    uint64_t needs = 0;
    bool storing = false;

    /** Reads are numbered from 1. */
    uint64_t lastRead() const { return reads; }

    void read(uint64_t cycle, Address line, bool instruction);
    void write(uint64_t cycle, Extent written);
    /** These bytes changed in no time. */
    void loaded(Extent extent);
    void mark(uint64_t cycle, Miss::Kind kind) { add(cycle, {kind}); }
    void finish();

  private:
    void flush();
    void add(uint64_t cycle, Miss miss);
    void put(const Miss &miss);

    const Sink sink;
    const Bytes line;
    std::string text;
    uint64_t reads = 0;
    /** The totals at the last record. */
    Miss last;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_TRACE_RECORDER_HH__
