#include "builtin/trace/input.hh"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace cryptoguard::builtin
{

namespace
{

constexpr size_t LongestLine = 1 << 16, LongestQuote = 24;

bool
separates(char c)
{
    return c == ' ' || c == '\t' || c == ',';
}

/** No record starts with a word of prose, or with a column's name. */
bool
isTitle(std::string_view line)
{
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

std::string_view
Input::word()
{
    size_t first = 0;
    while (first < rest.size() && separates(rest[first]))
        first++;
    if (first < rest.size() && rest[first] == '#')
        first = rest.size();
    size_t end = first;
    while (end < rest.size() && !separates(rest[end]))
        end++;
    const std::string_view found = rest.substr(first, end - first);
    rest.remove_prefix(end);
    return found;
}

uint64_t
Input::parse(std::string_view text, const char *meaning, int base) const
{
    const bool prefixed =
        text.size() > 2 && text[0] == '0' && (text[1] | 0x20) == 'x';
    const char *last = text.data() + text.size();
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data() + 2 * prefixed, last,
                                              value, prefixed ? 16 : base);
    if (error != std::errc() || end != last)
        throw unexpected(text, meaning);
    return value;
}

uint64_t
Input::count(const char *meaning)
{
    const uint64_t value = number(meaning);
    if (value >> 40)
        throw damage(std::string(meaning) + " must be below 2^40");
    return value;
}

void
Input::endLine()
{
    const std::string_view more = word();
    if (!more.empty())
        throw unexpected(more, "the end of the line");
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
