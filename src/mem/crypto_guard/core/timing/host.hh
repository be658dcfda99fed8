#ifndef __MEM_CRYPTO_GUARD_CORE_TIMING_HOST_HH__
#define __MEM_CRYPTO_GUARD_CORE_TIMING_HOST_HH__

#include <optional>

#include "mem/crypto_guard/core/timing/transaction.hh"

namespace cryptoguard
{

/** What a Scheduler needs of the simulator around it. */
class Host
{
  public:
    virtual ~Host() = default;

    /**
     * Start a read or a write. Returns when it ends; or Never, and tells
     * Scheduler::completed() once that is known.
     */
    virtual Ticks issue(Transaction &t, StepId step, Ticks now) = 0;
    /** The requester may go on. */
    virtual void respond(Transaction &t, Ticks now) = 0;
    /** Every step has ended, and the transaction is about to be reused. */
    virtual void retire(const Transaction &t) {}

    virtual unsigned channelOf(Address address) const { return 0; }
    /**
     * For how long a transfer keeps later ones out of its channel, if that
     * serves them in order. It is zero for a controller that reorders.
     */
    virtual Ticks turnOf(Extent extent) const = 0;
    virtual Ticks turnOfWrite(Extent extent) const { return turnOf(extent); }
    /** The ticks that it would take at the peak rate of all channels. */
    virtual double peakTimeOf(Extent extent, bool write) const
    {
        return double((write ? turnOfWrite(extent) : turnOf(extent)).count);
    }

    /** Where a transfer is timed. */
    Extent placeOf(const Transaction &t, StepId step) const
    {
        constexpr Bytes Page(4096);
        const Step &transfer = t.plan().steps()[step];
        const Extent extent = transfer.extent;
        // With its tag, a line could seem to run past the end of its memory.
        if (transfer.trailer)
            return carried(
                {extent.address.alignedDown(Page), transfer.moved()});
        if (!besideDataFrom || extent.address < *besideDataFrom)
            return carried(extent);
        return {t.access.span.address.alignedDown(Page), extent.size};
    }

    /** A CXL link carries whole lines, even for a tag. */
    Extent carried(Extent extent) const
    {
        constexpr Bytes Line(64);
        if (!isLink)
            return extent;
        const Address first = extent.address.alignedDown(Line);
        const Bytes size = extent.end() - first;
        return {first, Line * ((size.count - 1) / Line.count + 1)};
    }

    /**
     * Set where the channels are unlike memories, to the start of the tag
     * zone. Metadata then crosses the bus of the access that moves it.
     */
    std::optional<Address> besideDataFrom;
    /** The scheduler sets it. */
    bool isLink = false;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_TIMING_HOST_HH__
