#ifndef __MEM_CRYPTO_GUARD_CORE_TIMING_AGENDA_HH__
#define __MEM_CRYPTO_GUARD_CORE_TIMING_AGENDA_HH__

#include <vector>

#include "mem/crypto_guard/core/timing/transaction.hh"

namespace cryptoguard
{

/**
 * What is due, in the order of time, then of the accesses' age, then of the
 * actions' numbers. A sorted list beats a heap here: most entries are the next
 * to be taken, or nearly so.
 */
class Agenda
{
  public:
    struct Entry
    {
        Ticks due;
        Transaction *transaction;
        uint32_t action;
    };

    void add(Ticks due, Transaction &t, uint32_t action)
    {
        if (size == entries.size())
            entries.resize(2 * size);
        Entry *at = &entries[size++];
        for (; isBefore(at[-1], due, t, action); at--)
            *at = at[-1];
        at->due = due;
        at->transaction = &t;
        at->action = action;
    }

    /** It is due Never if there is none. */
    const Entry &first() const { return entries[size - 1]; }
    void removeFirst() { size--; }

  private:
    static bool isBefore(const Entry &entry, Ticks due, const Transaction &t,
                         uint32_t action)
    {
        if (entry.due != due)
            return entry.due < due;
        if (entry.transaction != &t)
            return entry.transaction->serial() < t.serial();
        return entry.action < action;
    }

    /** The last comes first, after an entry that is never due. */
    std::vector<Entry> entries{{Never, nullptr, 0}};
    size_t size = 1;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_TIMING_AGENDA_HH__
