#ifndef __BUILTIN_COMMON_TEAM_HH__
#define __BUILTIN_COMMON_TEAM_HH__

#include "builtin/common/feed.hh"

namespace cryptoguard::builtin
{

/**
 * The threads of one program, as the instructions of several cores. They have
 * one region. Its marks are among no core's instructions, and go to the host
 * at once.
 */
class Team
{
  public:
    /** The machine that times them. */
    class Host
    {
      public:
        virtual ~Host() = default;
        virtual uint64_t nextCycle() const = 0;
        /** A core that had nothing to run has a thread now. */
        virtual void wake(unsigned core) = 0;
    };

    /** A run of one core, which the others have kept abreast of. */
    struct Turn
    {
        unsigned core;
        InstructionSource::Run run;
        /** Its instructions, but for those that spin. */
        uint64_t work;
        /** A word that it has set as one does a lock, and those it has freed.
         */
        std::optional<Address> takes;
        std::vector<Address> gives;
    };

    virtual ~Team() = default;

    virtual Stream &streamOf(unsigned core) = 0;
    /** From now on, the cores ask their streams as this host's time passes. */
    virtual void runOn(Host &host) = 0;

    /** With no host. There is none at the end, or while a mark is due. */
    virtual std::optional<Turn> takeTurn() = 0;
    /** With no host, each core takes a cycle for each instruction. */
    virtual uint64_t cycle() const = 0;
    /** How many cores have a thread that does not spin. */
    virtual unsigned working() = 0;

    /** With no host: those in which all have spun, as for a time to come. */
    uint64_t vainCycles = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_TEAM_HH__
