#ifndef __BUILTIN_COMMON_TALLY_HH__
#define __BUILTIN_COMMON_TALLY_HH__

#include <functional>
#include <optional>

#include "builtin/common/machine.hh"
#include "builtin/common/measurement.hh"
#include "machine/failure.hh"
#include "mem/crypto_guard/core/counters.hh"

namespace cryptoguard::builtin
{

/** What is known of one machine: its figures so far, or why it has none. */
class Tally
{
  public:
    void add(const Tally &other) { add(other.kept); }
    /** Those of one region. Its time is kept apart too, if it says so. */
    void addRegion(const Figures &figures)
    {
        add(figures);
        if (figures.count(stats::markedRegions))
            kept[stats::regionsOf(figures.at(stats::cycles))]++;
    }
    void add(const Figures &figures)
    {
        for (const auto &[name, value] : figures) {
            double &sum = kept[name];
            sum = isMaximum(name) ? std::max(sum, value) : sum + value;
        }
    }

    /** The first failure stands. */
    void fail(const Failure &why)
    {
        if (!failure)
            failure = why;
    }
    bool failed() const { return failure.has_value(); }
    void throwIfFailed() const
    {
        if (failure)
            throw Failure(*failure);
    }

    Measurement measurement() const
    {
        if (failure)
            return {failure->status, failure->what(), 0, {}};
        return {"ok", "", 0, kept};
    }

  private:
    Figures kept;
    std::optional<Failure> failure;
};

/** The reads and the writes that the caches ask of each memory. */
class Transfers
{
  public:
    explicit Transfers(const MachineSpec &spec)
        : spec(spec), counts(spec.memories.size())
    {}

    void count(unsigned memory, bool write) { counts[memory][write]++; }

    /** Those since this was last called. */
    Figures take()
    {
        Figures figures;
        for (size_t i = 0; i < counts.size(); i++) {
            const auto [reads, writes] = std::exchange(counts[i], {});
            figures[stats::readsOf(spec.memories[i].name)] = reads;
            figures[stats::writesOf(spec.memories[i].name)] = writes;
        }
        return figures;
    }

  private:
    const MachineSpec &spec;
    std::vector<std::array<uint64_t, 2>> counts;
};

/** Add for how long each bus was busy, and start that count again. */
inline void
takeBusyTimes(Figures &figures, const MachineSpec &spec,
              std::vector<SerialBus> &buses, Ticks cycle)
{
    for (size_t i = 0; i < buses.size(); i++)
        figures[stats::busyOf(spec.memories[i].name)] +=
            std::exchange(buses[i].busy, {}) / cycle;
}

/** A configuration, and where its result goes. Both outlive this. */
struct Machine
{
    const MachineSpec &spec;
    Tally &tally;
    /** Its place among those of its execution. */
    size_t number = 0;
};

/**
 * Asked now and then, with the share of `measure` that has been counted. It
 * returns true to stop the run.
 */
using Poll = std::function<bool(double)>;

/** @throws Failure if the caller wants no more. */
inline void
stopIfAsked(const Poll &should_stop, double done)
{
    if (should_stop && should_stop(done))
        throw Failure("stopped", "the run was stopped");
}

inline Failure
deferral()
{
    return {"deferred", "its batch had no memory left for it"};
}

/**
 * The exception that is being handled, as a machine's failure. Any that is
 * not a machine's own is thrown on.
 */
inline Failure
currentFailure()
{
    try {
        throw;
    } catch (const Violation &error) {
        return {"integrity-violation", error.what()};
    } catch (const Overflow &error) {
        return {"timestamp-overflow", error.what()};
    } catch (const Halt &error) {
        return {"halted", error.what()};
    } catch (const OutOfTime &error) {
        return {"time-overflow", error.what()};
    } catch (const std::logic_error &error) {
        return {"error", error.what()};
    } catch (const Failure &error) {
        return error;
    }
}

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_TALLY_HH__
