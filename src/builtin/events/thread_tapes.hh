#ifndef __BUILTIN_EVENTS_THREAD_TAPES_HH__
#define __BUILTIN_EVENTS_THREAD_TAPES_HH__

#include <deque>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "builtin/common/team.hh"
#include "builtin/events/tape.hh"

namespace cryptoguard::builtin
{

/**
 * The tapes of one program's threads, which are recorded abreast. What spins
 * is left out of them. As they play, a core waits for a lock that another
 * holds.
 */
class ThreadTapes
{
  public:
    /** Of a window's measured part. */
    struct Measured
    {
        /** As Team::cycle() has them. */
        uint64_t cycles = 0;
        /** The instructions of each core. */
        std::vector<uint64_t> work;

        uint64_t allWork() const
        {
            return std::accumulate(work.begin(), work.end(), uint64_t(0));
        }
    };

    /** Both outlive this. */
    ThreadTapes(Team &team, std::deque<Tape> &tapes) : team(team)
    {
        for (Tape &tape : tapes)
            players.emplace_back(tape, held);
    }

    /** As Tape::record(), in cycles. It stops short at a region's mark. */
    Measured record(uint64_t lead, uint64_t measured, uint64_t tail)
    {
        for (Player &player : players)
            player.erase();
        take(lead);
        markAll(Mark::Open);
        const Measured taken = take(measured);
        markAll(Mark::Close);
        take(tail);
        return taken;
    }

    InstructionSource &sourceOf(unsigned core) { return players[core]; }

  private:
    class Player final : public InstructionSource
    {
      public:
        Player(Tape &tape, std::unordered_set<uint64_t> &held)
            : tape(tape), held(held)
        {}

        void erase()
        {
            tape.erase();
            locks.clear();
            open.clear();
        }

        /** A word is a lock only if the core that has set it also frees it. */
        void append(const Team::Turn &turn)
        {
            const size_t run = tape.size();
            tape.append(turn.run);
            if (turn.takes)
                open[turn.takes->value] = run;
            for (const Address lock : turn.gives) {
                if (const auto taken = open.extract(lock.value)) {
                    locks[taken.mapped()].takes = lock.value;
                    locks[run].gives.push_back(lock.value);
                }
            }
        }

        Run next() override
        {
            if (const auto due = locks.find(tape.played());
                due != locks.end()) {
                const auto &[takes, gives] = due->second;
                if (takes && !held.insert(*takes).second &&
                    ++looks < MostLooks)
                    return {&Look, &Look + 1};
                looks = 0;
                for (const uint64_t lock : gives)
                    held.erase(lock);
            }
            return tape.next();
        }

        Run wrongPath(bool corrected) override
        {
            return tape.wrongPath(corrected);
        }

        Tape &tape;

      private:
        /** Words that only look like locks could have two wait for ever. */
        static constexpr unsigned MostLooks = 1 << 12;
        static inline const Instruction Look = Instruction::hold(16);

        struct Locks
        {
            std::optional<uint64_t> takes;
            std::vector<uint64_t> gives;
        };

        std::unordered_set<uint64_t> &held;
        /** By run. */
        std::unordered_map<size_t, Locks> locks;
        /** While it is recorded: the run that has set each word. */
        std::unordered_map<uint64_t, size_t> open;
        unsigned looks = 0;
    };

    Measured take(uint64_t cycles)
    {
        const uint64_t from = team.cycle();
        Measured taken{0, std::vector<uint64_t>(players.size())};
        for (std::optional<Team::Turn> turn;
             taken.cycles < cycles && (turn = team.takeTurn());
             taken.cycles = team.cycle() - from) {
            taken.work[turn->core] += turn->work;
            if (!turn->run.empty())
                players[turn->core].append(*turn);
        }
        return taken;
    }

    void markAll(Mark mark)
    {
        for (Player &player : players)
            player.tape.mark(mark, 0);
    }

    Team &team;
    std::unordered_set<uint64_t> held;
    std::deque<Player> players;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_THREAD_TAPES_HH__
