#include "mem/crypto_guard/core/crypto/keys.hh"

#include <algorithm>

#include "mem/crypto_guard/core/crypto/aes.hh"
#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard
{

namespace
{

unsigned
hammingDistance(const Key &a, const Key &b)
{
    unsigned bits = 0;
    for (size_t i = 0; i < a.size(); i++)
        bits += __builtin_popcount(a[i] ^ b[i]);
    return bits;
}

} // anonymous namespace

Key
parseKey(const std::string &hex)
{
    require((hex.size() == 32 || hex.size() == 48 || hex.size() == 64) &&
                hex.find_first_not_of("0123456789abcdefABCDEF") == hex.npos,
            "the key must be 32, 48 or 64 hex digits");
    Key key;
    for (size_t i = 0; i < hex.size(); i += 2)
        key.push_back(std::stoi(hex.substr(i, 2), nullptr, 16));
    return key;
}

Key
deriveKey(const Key &key, KeyUse use)
{
    const Aes aes(key);
    Block label{};
    std::fill_n(label.begin(), 8, 0xff);
    label[8] = uint8_t(use);
    Key derived;
    for (; derived.size() < key.size(); label[15]++) {
        for (uint8_t byte : aes.encrypt(label))
            derived.push_back(byte);
    }
    derived.resize(key.size());
    return derived;
}

Key
adjustKey(Key candidate, const Key &last, const Key &before_last)
{
    const Key zero(last.size());
    auto repeats_pattern = [&] {
        return hammingDistance(candidate, zero) ==
                   hammingDistance(last, zero) ||
               (!before_last.empty() &&
                hammingDistance(candidate, last) ==
                    hammingDistance(last, before_last));
    };
    for (unsigned turn = 0; turn < 8 && repeats_pattern(); turn++) {
        std::rotate(candidate.begin(), candidate.begin() + 1, candidate.end());
        for (uint8_t &byte : candidate)
            byte = sbox()[byte];
    }
    return candidate;
}

} // namespace cryptoguard
