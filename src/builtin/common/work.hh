#ifndef __BUILTIN_COMMON_WORK_HH__
#define __BUILTIN_COMMON_WORK_HH__

#include <memory>

#include "builtin/common/counting.hh"

namespace cryptoguard::builtin
{

class Feed;
struct FeedContext;

/** What one core runs: a program, firmware or a trace. */
struct Work
{
    /** Code, or a trace of every access, or of those past the last cache. */
    enum class Kind
    {
        Code,
        Accesses,
        Misses
    };

    virtual ~Work() = default;

    virtual Kind kind() const = 0;
    /** This outlives the feed. */
    virtual std::unique_ptr<Feed> makeFeed(FeedContext around) const = 0;

    uint64_t memory_bytes = 0;
    RegionSpec window;
    /** Zero means no limit. */
    uint64_t max_instructions = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_WORK_HH__
