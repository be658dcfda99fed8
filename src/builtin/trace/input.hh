#ifndef __BUILTIN_TRACE_INPUT_HH__
#define __BUILTIN_TRACE_INPUT_HH__

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "builtin/failure.hh"

namespace cryptoguard::builtin
{

/** The capital of a word that is one letter; otherwise zero. */
inline char
letterOf(std::string_view word)
{
    return word.size() == 1 ? word[0] & ~0x20 : 0;
}

/** A trace's bytes, a piece at a time, as lines or as records of one size. */
class Input
{
  public:
    /** Gives the next piece: empty at the end, and nothing if it is damaged.
     */
    using Source = std::function<std::optional<std::string>()>;

    explicit Input(Source source) : source(std::move(source)) {}

    /** Go to the next line that has a word and is no comment or title. */
    bool nextLine();
    /** From its first word. */
    std::string_view line() const { return whole; }
    bool hasComma() const { return whole.find(',') < whole.find('#'); }
    /** The line's next word, which is empty at its end and at a comment. */
    std::string_view word();
    /** A word in that base; or, if it starts with 0x, in hexadecimal. */
    uint64_t number(const char *meaning, int base = 10)
    {
        return parse(word(), meaning, base);
    }
    uint64_t parse(std::string_view text, const char *meaning, int base) const;
    /** A number so small that sums of them stay far from 2^64. */
    uint64_t count(const char *meaning);
    void endLine();

    /** Null at the end. It lasts until the next call. */
    const char *nextRecord(size_t size);

    /** Of the line or the record that was read last. */
    Failure damage(const std::string &problem) const;
    Failure unexpected(std::string_view text, const char *meaning) const;

  private:
    /** Returns false at the end. */
    bool refill();

    const Source source;
    std::string buffer;
    size_t at = 0;
    std::string_view whole, rest;
    /** Only the first few lines can be titles. */
    unsigned titlesLeft = 8;
    const char *unit = "line";
    uint64_t place = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_TRACE_INPUT_HH__
