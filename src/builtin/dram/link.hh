#ifndef __BUILTIN_DRAM_LINK_HH__
#define __BUILTIN_DRAM_LINK_HH__

#include <cmath>
#include <deque>
#include <map>

#include "builtin/common/machine.hh"
#include "builtin/dram/dram.hh"

namespace cryptoguard::builtin
{

/**
 * The way to a far DRAM. Data takes its turn on the lanes of its direction,
 * and a request or an acknowledgement takes none. Every request would be
 * delayed alike on its way out, so the whole round trip is charged on the way
 * back.
 */
class Link final : public Dram::Listener
{
  public:
    Link(const LinkSpec &spec, Dram::Listener &host) : spec(spec), host(host)
    {}

    /** As Dram::submit(). */
    void submit(Extent extent, bool write, uint64_t token, Ticks now)
    {
        const Ticks data(std::llround(1e12 * double(extent.size.count) /
                                      double(spec.rate)));
        outFree = std::max(now, outFree) + (write ? data : Ticks());
        answers[++serial] = {token, write ? Ticks() : data};
        out.push_back({outFree, extent, write, serial});
    }
    bool isBlocked(const Dram &dram) const
    {
        return out.size() + dram.waitingOutside() >= Credits;
    }

    Ticks next() const
    {
        return std::min(out.empty() ? Never : out.front().due,
                        back.empty() ? Never : back.begin()->first);
    }
    /** Do what is due at next(). */
    void step(Dram &dram)
    {
        const Ticks now = next();
        if (!out.empty() && out.front().due == now) {
            const Request first = out.front();
            out.pop_front();
            return dram.submit(first.extent, first.write, first.serial, now);
        }
        const Answer answer = back.extract(back.begin()).mapped();
        backFree = std::max(now, backFree) + answer.data;
        host.ends(answer.token, backFree + spec.roundTrip);
    }

  private:
    /** Transfers that may wait. configs/system_builder.py has as many. */
    static constexpr size_t Credits = 32;

    struct Request
    {
        Ticks due;
        Extent extent;
        bool write;
        uint64_t serial;
    };
    struct Answer
    {
        uint64_t token;
        Ticks data;
    };

    void ends(uint64_t of, Ticks when) override
    {
        back.emplace(when, answers.extract(of).mapped());
    }

    const LinkSpec spec;
    Dram::Listener &host;
    Ticks outFree, backFree;
    uint64_t serial = 0;
    std::deque<Request> out;
    /** Those that the DRAM has yet to give, and those that it has timed. */
    std::map<uint64_t, Answer> answers;
    std::multimap<Ticks, Answer> back;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_DRAM_LINK_HH__
