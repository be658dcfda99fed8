#include "builtin/trace/input.hh"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace cryptoguard::builtin
{

namespace
{

constexpr size_t LongestLine = 1 << 16, LongestQuote = 24;

/** No record starts with a word of prose, or with a column's name. But a line
 * that is mostly numbers is a record whose start is damaged. */
bool
isTitle(std::string_view line)
{
    size_t words = 0, numbers = 0;
    for (size_t i = 0; i < line.size(); i++) {
        const bool starts =
            !separates(line[i]) && (!i || separates(line[i - 1]));
        words += starts;
        numbers += starts && std::isdigit(uint8_t(line[i]));
    }
    if (numbers > 1 && 2 * numbers >= words)
        return false;
    std::string word;
    for (size_t i = 0; i < line.size() && !separates(line[i]); i++)
        word += std::tolower(uint8_t(line[i]));
    const bool is_letter = std::isalpha(uint8_t(word[0])) || word[0] & 0x80;
    return is_letter && word.size() > 1 && word != "ld" && word != "st" &&
           word.find_first_not_of("0123456789abcdef") != word.npos;
}

} // anonymous namespace

Failure
Input::damage(const std::string &problem) const
{
    return {"damaged-trace",
            unit + (" " + std::to_string(place)) + ": " + problem};
}

Failure
Input::unexpected(std::string_view text, const char *meaning) const
{
    std::string shown;
    for (char c : text.substr(0, LongestQuote))
        shown += c >= ' ' && c <= '~' ? c : '?';
    shown += text.size() > LongestQuote ? "..." : "";
    return damage("expected " + std::string(meaning) + ", but " +
                  (text.empty() ? "the line ends" : "found '" + shown + "'"));
}

bool
Input::refill()
{
    const std::optional<std::string> piece = source();
    if (!piece)
        throw damage("the compressed data is damaged or cut short, here or "
                     "soon after");
    buffer.erase(0, at).append(*piece);
    at = 0;
    return !piece->empty();
}

bool
Input::nextLine()
{
    for (;;) {
        place++;
        size_t end;
        while ((end = buffer.find('\n', at)) == buffer.npos) {
            if (buffer.size() - at > LongestLine)
                throw damage("it has more than 65,536 characters");
            if (refill())
                continue;
            if (buffer.empty())
                return false;
            buffer += '\n';
        }
        rest = std::string_view(buffer).substr(at, end - at);
        at = end + 1;
        while (!rest.empty() && separates(rest[0]))
            rest.remove_prefix(1);
        if (rest.empty() || rest[0] == '#')
            continue;
        if (titlesLeft && isTitle(rest)) {
            titlesLeft--;
            continue;
        }
        titlesLeft = 0;
        whole = rest;
        return true;
    }
}

uint64_t
Input::parseLong(std::string_view text, std::string_view digits,
                 const char *meaning, int base) const
{
    const char *last = digits.data() + digits.size();
    uint64_t value = 0;
    const auto [end, error] =
        std::from_chars(digits.data(), last, value, base);
    if (error != std::errc() || end != last)
        throw unexpected(text, meaning);
    return value;
}

const char *
Input::nextRecord(size_t size)
{
    unit = "record";
    place++;
    while (buffer.size() - at < size) {
        if (refill())
            continue;
        if (buffer.empty())
            return nullptr;
        throw damage("it is cut short, after " +
                     std::to_string(buffer.size()) + " of its " +
                     std::to_string(size) + " bytes");
    }
    at += size;
    return &buffer[at - size];
}

} // namespace cryptoguard::builtin
