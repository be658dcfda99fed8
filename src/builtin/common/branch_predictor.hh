#ifndef __BUILTIN_COMMON_BRANCH_PREDICTOR_HH__
#define __BUILTIN_COMMON_BRANCH_PREDICTOR_HH__

#include <array>
#include <cstdint>

namespace cryptoguard::builtin
{

/**
 * A tournament of a local and a global predictor, a buffer of targets, a stack
 * of returns and a table of indirect targets, with the sizes of gem5's O3. It
 * learns from each branch at once, where a core does so at retirement.
 */
class BranchPredictor
{
  public:
    /** All that a wrong path changes, and that a squash restores. */
    struct History
    {
        uint32_t outcomes = 0, targets = 0;
        std::array<uint64_t, 16> returns{};
        unsigned depth = 0;

        void branch(bool taken) { outcomes = outcomes << 1 | taken; }
        void call(uint64_t back) { returns[++depth % returns.size()] = back; }
        uint64_t popReturn() { return returns[depth-- % returns.size()]; }
        void jumpTo(uint64_t target) { targets = targets << 3 ^ target / 2; }
    };

    bool predict(uint64_t pc, const History &path) const
    {
        const unsigned at = path.outcomes % global.size();
        const bool taken =
            isHigh(isHigh(choices[at]) ? global[at] : local[localAt(pc)]);
        // It cannot go where it has no target.
        return taken && known[pc % known.size()] == pc;
    }

    void learn(uint64_t pc, const History &path, bool taken)
    {
        const unsigned at = path.outcomes % global.size();
        uint8_t &own = local[localAt(pc)];
        if (isHigh(own) != isHigh(global[at]))
            count(choices[at], isHigh(global[at]) == taken);
        count(own, taken);
        count(global[at], taken);
        uint16_t &outcomes = localOutcomes[pc % localOutcomes.size()];
        outcomes = outcomes << 1 | taken;
        if (taken)
            known[pc % known.size()] = pc;
    }

    /** Where an indirect jump last went on this path; 0 if that is unknown. */
    uint64_t targetOf(uint64_t pc, const History &path) const
    {
        const auto &[jump, target] = indirect[indirectAt(pc, path)];
        return jump == pc ? target : 0;
    }
    void learnTarget(uint64_t pc, const History &path, uint64_t target)
    {
        indirect[indirectAt(pc, path)] = {pc, target};
    }

  private:
    static bool isHigh(uint8_t counter) { return counter >= 2; }
    static void count(uint8_t &counter, bool up)
    {
        counter += (up && counter < 3) - (!up && counter > 0);
    }
    unsigned localAt(uint64_t pc) const
    {
        return localOutcomes[pc % localOutcomes.size()] % local.size();
    }
    unsigned indirectAt(uint64_t pc, const History &path) const
    {
        return (pc / 2 ^ path.outcomes ^ path.targets) % indirect.size();
    }

    std::array<uint16_t, 2048> localOutcomes{};
    std::array<uint8_t, 2048> local{};
    std::array<uint8_t, 8192> global{}, choices{};
    std::array<uint64_t, 4096> known{};
    std::array<std::pair<uint64_t, uint64_t>, 512> indirect{};
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_BRANCH_PREDICTOR_HH__
