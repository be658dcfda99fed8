#ifndef __MACHINE_CPU_MISS_STREAM_HH__
#define __MACHINE_CPU_MISS_STREAM_HH__

#include <vector>

#include "machine/cpu/cpu.hh"
#include "machine/cpu/miss.hh"

namespace cryptoguard
{

/**
 * Turns a trace of misses into instructions. Those between two misses depend
 * on nothing, and their loads and stores hit and are spread evenly.
 */
class MissStream
{
  public:
    /**
     * @param paced Whether to keep the trace's cycles between misses. A core
     * that blocks always does.
     * @param out It gains the instructions, and outlives this. A write-back
     * joins the read that displaced it, if that is still its last.
     */
    MissStream(const CpuShape &shape, bool paced,
               std::vector<Instruction> &out)
        : shape(shape), paced(paced), out(out)
    {}

    /** What the core does on its way to the record's access. */
    void approach(const Miss &miss);
    void access(const Miss &miss);
    /** No miss is in flight across it, so that each is counted on its side. */
    void mark(Mark mark);

  private:
    void pause(uint64_t cycles);

    const CpuShape shape;
    const bool paced;
    std::vector<Instruction> &out;
    AnswerRule answers;
    uint64_t reads = 0;
};

} // namespace cryptoguard

#endif // __MACHINE_CPU_MISS_STREAM_HH__
