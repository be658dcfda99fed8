// Counts each word of standard input, with streams, a map and an exception.

#include <iostream>
#include <map>
#include <stdexcept>

int
main()
{
    std::map<std::string, int> counts;
    for (std::string word; std::cin >> word;)
        counts[word]++;
    for (const auto &[word, count] : counts)
        std::cout << word << ' ' << count << '\n';
    try {
        return counts.at("absent");
    } catch (const std::out_of_range &) {
        std::cout << "caught\n";
    }
}
