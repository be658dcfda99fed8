#ifndef __BUILTIN_BATCHED_SESSION_HH__
#define __BUILTIN_BATCHED_SESSION_HH__

#include <deque>
#include <optional>
#include <vector>

#include "builtin/batched/memories.hh"

namespace cryptoguard::builtin
{

/** What the caller of an execution gives it, beside a workload. */
struct Request
{
    std::vector<MachineSpec> specs;
    Poll should_stop = {};
    /** If set, it is given the misses as a trace. All must have one cache. */
    Recorder::Sink record = {};
};

/** The machines of one execution with their results, whatever feeds them. */
class Session
{
  public:
    explicit Session(const Request &request) : request(request)
    {
        for (const MachineSpec &spec : request.specs)
            machines.push_back(
                {spec, tallies.emplace_back(), machines.size()});
        if (request.record)
            recorder.emplace(request.record,
                             Bytes(request.specs.front().line_bytes));
    }

    Shared share(const HostMemory &guest)
    {
        // About 200 bytes each.
        constexpr size_t EpisodesInAll = 1 << 19;
        return {guest, EpisodesInAll / machines.size(),
                recorder ? &*recorder : nullptr};
    }

    void poll(double done) const { stopIfAsked(request.should_stop, done); }

    std::vector<Measurement> finish(int exit_status, bool stopped_early)
    {
        if (recorder)
            recorder->finish();
        std::vector<Measurement> results;
        for (const Tally &tally : tallies) {
            results.push_back(tally.measurement());
            results.back().exit_status = exit_status;
            if (stopped_early)
                results.back().figures[stats::stoppedEarly] = 1;
        }
        return results;
    }

    std::vector<Machine> machines;
    std::optional<Recorder> recorder;

  private:
    const Request &request;
    std::deque<Tally> tallies;
};

/** Call run(session). If that fails, so does every machine. */
template <typename Run>
std::vector<Measurement>
inSession(const Request &request, Run run)
{
    auto failed = [&](const std::string &status, const char *message) {
        return std::vector<Measurement>(request.specs.size(),
                                        {status, message, 0, {}});
    };
    try {
        Session session(request);
        return run(session);
    } catch (const Failure &failure) {
        return failed(failure.status, failure.what());
    } catch (const OutOfTime &error) {
        return failed("time-overflow", error.what());
    } catch (const ConfigError &error) {
        return failed("error", error.what());
    }
}

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_SESSION_HH__
