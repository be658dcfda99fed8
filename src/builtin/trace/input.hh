#ifndef __BUILTIN_TRACE_INPUT_HH__
#define __BUILTIN_TRACE_INPUT_HH__

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "machine/failure.hh"

namespace cryptoguard::builtin
{

/** The capital of a word that is one letter; otherwise zero. */
inline char
letterOf(std::string_view word)
{
    return word.size() == 1 ? word[0] & ~0x20 : 0;
}

/** What a character is, if it is no digit. */
enum : uint8_t
{
    NoDigit = 16,
    Separator,
    Newline
};

constexpr std::array<uint8_t, 256> DigitValues = [] {
    std::array<uint8_t, 256> values{};
    for (unsigned c = 0; c < values.size(); c++) {
        const unsigned letter = (c | 0x20) - 'a';
        values[c] = c - '0' < 10 ? c - '0'
                    : letter < 6 ? 10 + letter
                                 : +NoDigit;
    }
    // DOS ends a file with Ctrl-Z.
    for (char c : std::string_view(" \t,;\"\x1a"))
        values[c] = Separator;
    values['\n'] = Newline;
    return values;
}();

inline bool
separates(char c)
{
    return DigitValues[uint8_t(c)] == Separator;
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
    uint64_t count(const char *meaning, int base = 10);
    void endLine();

    /** Null at the end. It lasts until the next call. */
    const char *nextRecord(size_t size);

    /** Of the line or the record that was read last. */
    Failure damage(const std::string &problem) const;
    Failure unexpected(std::string_view text, const char *meaning) const;

  private:
    /** Returns false at the end. */
    bool refill();
    uint64_t parseLong(std::string_view text, std::string_view digits,
                       const char *meaning, int base) const;

    const Source source;
    std::string buffer;
    size_t at = 0;
    std::string_view whole, rest;
    /** Only the first few lines can be titles. */
    unsigned titlesLeft = 8;
    const char *unit = "line";
    uint64_t place = 0;
};

// These take most of the time of a text, so they are in line.

[[gnu::always_inline]] inline std::string_view
Input::word()
{
    // A newline follows every line, and so bounds both loops.
    const char *first = rest.data(), *const last = first + rest.size();
    while (separates(*first))
        first++;
    if (*first == '#')
        first = last;
    const char *end = first;
    while (DigitValues[uint8_t(*end)] < Separator)
        end++;
    rest = {end, size_t(last - end)};
    return {first, size_t(end - first)};
}

[[gnu::always_inline]] inline uint64_t
Input::parse(std::string_view text, const char *meaning, int base) const
{
    const bool prefixed =
        text.size() > 2 && text[0] == '0' && (text[1] | 0x20) == 'x';
    const std::string_view digits = text.substr(2 * prefixed);
    const unsigned radix = prefixed ? 16 : base;
    uint64_t value = 0;
    // So few digits cannot overflow, and from_chars is slow to rule that out.
    bool is_plain = digits.size() - 1 < 16;
    for (char c : digits) {
        const unsigned digit = DigitValues[uint8_t(c)];
        is_plain &= digit < radix;
        value = value * radix + digit;
    }
    return is_plain ? value : parseLong(text, digits, meaning, radix);
}

inline uint64_t
Input::count(const char *meaning, int base)
{
    const uint64_t value = number(meaning, base);
    if (value >> 40)
        throw damage(std::string(meaning) + " must be below 2^40");
    return value;
}

inline void
Input::endLine()
{
    if (rest.empty())
        return;
    if (const std::string_view more = word(); !more.empty())
        throw unexpected(more, "the end of the line");
}

} // namespace cryptoguard::builtin

#endif // __BUILTIN_TRACE_INPUT_HH__
