#include "mem/crypto_guard/core/crypto/ccm.hh"
#include "mem/crypto_guard/core/crypto/xts.hh"
#include "support.hh"

namespace cryptoguard::test
{

/** The Python tests hold both to the standard's vectors; this runs sanitized.
 */
TEST(Crypto, ThePortablePathEqualsTheFastest)
{
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 300; trial++) {
        const Key key = randomData(random, 16 + 8 * (trial % 3));
        const Data iv = randomData(random, trial % 2 ? 12 : 1 + random() % 40);
        const Data extra = randomData(random, trial % 4 ? 0 : random() % 70);
        const Data plain = randomData(
            random, trial % 5 ? 16 * (1 + random() % 12) : random() % 200);
        auto results = [&](CryptoPath path) {
            Data gcm = plain, ccm = plain, xts = plain;
            const ByteView aad{extra.data(), extra.size()},
                in{plain.data(), plain.size()};
            const Block gcm_tag = Gcm(key, path).apply(Direction::Encrypt,
                                                       {iv.data(), iv.size()},
                                                       aad, in, gcm.data());
            const Aes aes(key, path);
            const Block ccm_tag =
                Ccm(aes, {key.data(), size_t(7 + trial % 7)}, in.size, 16)
                    .apply(Direction::Decrypt, aad, in.data, ccm.data());
            if (trial % 5)
                Xts(key, key, path)
                    .apply(Direction::Decrypt, gcm_tag, in, xts.data());
            return std::tuple(gcm, gcm_tag, ccm, ccm_tag, xts);
        };
        ASSERT_EQ(results(CryptoPath::Portable), results(fastestPath()))
            << trial;
    }
}

} // namespace cryptoguard::test
