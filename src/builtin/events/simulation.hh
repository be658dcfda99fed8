#ifndef __BUILTIN_EVENTS_SIMULATION_HH__
#define __BUILTIN_EVENTS_SIMULATION_HH__

#include "builtin/common/feed.hh"
#include "builtin/common/tally.hh"

namespace cryptoguard::builtin
{

class SharedExecution;

/**
 * Machines on the event-driven host, with a core for each piece of work. They
 * share what comes before their timing, and one of them is then timed whole.
 * To time another, a caller needs a copy of the process.
 */
class Simulation
{
  public:
    /** The work outlives this. All of it has one size of memory. */
    Simulation(const std::vector<const Work *> &work,
               std::vector<MachineSpec> specs);
    ~Simulation();

    /**
     * Take those counts for the work's own, and go up to a position. Neither
     * may end a stage that is over, or bring back one that it never had.
     */
    void approach(uint64_t skip, uint64_t fast_forward, uint64_t warmup,
                  uint64_t position, const Poll &should_stop);
    Measurement time(size_t machine, const Poll &should_stop);

  private:
    const std::vector<MachineSpec> specs;
    std::unique_ptr<SharedExecution> execution;
    /** It has failed if all the machines have. */
    Tally fate;
};

inline Measurement
simulate(const std::vector<const Work *> &work, const MachineSpec &spec,
         const Poll &should_stop = {})
{
    return Simulation(work, {spec}).time(0, should_stop);
}

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_SIMULATION_HH__
