#ifndef __MEM_CRYPTO_GUARD_CORE_SCHEMES_TIMESTAMPED_HH__
#define __MEM_CRYPTO_GUARD_CORE_SCHEMES_TIMESTAMPED_HH__

#include <memory>
#include <string>

#include "mem/crypto_guard/core/crypto/gcm.hh"
#include "mem/crypto_guard/core/scheme.hh"

namespace cryptoguard
{

/** Authenticated encryption of one group under one key. */
class Cipher
{
  public:
    virtual ~Cipher() = default;

    /**
     * Returns the tag that the ciphertext should have. The nonce is the
     * group's address and its timestamp. The output may be the input.
     */
    virtual Block apply(Direction direction, Nonce nonce, ByteView in,
                        uint8_t *out) const = 0;

    // A cipher hides these two if it differs.

    /** Whether the tag's mask costs an AES block of its own. */
    static constexpr bool Masked = true;
    static Key adjust(Key next, const Key &, const Key &) { return next; }
};

/** The schemes with timestamps on chip and a 16-byte tag for each group. */
class TimestampedScheme : public Scheme
{
  public:
    /** All but the warning of the type whose groups a Cipher of class C seals.
     */
    template <typename C>
    static SchemeType type(const std::string &name,
                           const std::string &engine_mode,
                           const std::string &engine)
    {
        auto make_cipher = [](const Key &key) -> std::unique_ptr<Cipher> {
            return std::make_unique<C>(key);
        };
        const CipherType cipher_type{make_cipher, C::adjust, C::Masked};
        auto make = [cipher_type](const Context &context) {
            return std::make_unique<TimestampedScheme>(context, cipher_type);
        };
        return {name, engine_mode, engine, "", true, make, storage, check};
    }

    struct CipherType
    {
        std::unique_ptr<Cipher> (*make)(const Key &);
        Key (*adjust)(Key, const Key &, const Key &);
        bool masked;
    };

    TimestampedScheme(const Context &context, CipherType cipher_type);

    static Storage storage(const Config &config);
    static void check(const Config &config);

    void load(Group group, uint8_t *plain, Plan *plan) override;
    void store(Group group, const uint8_t *plain, Plan *plan) override;
    Footprint footprint(Group group) const override
    {
        return {dataOf(group), tagOf(group), {}};
    }
    uint64_t epoch() const override { return keyEpoch; }
    void save(std::ostream &out) const override;
    void restore(std::istream &in) override;

  private:
    static constexpr Bytes TagSize{16};

    Extent tagOf(Group group) const
    {
        return {Address(config.metadata_base) + TagSize * group.index,
                TagSize};
    }

    void open(const Cipher &with, Group group, uint32_t timestamp,
              uint8_t *plain);
    void seal(Group group, uint32_t timestamp, const uint8_t *plain);
    void advance(Group group, Plan &plan);
    void rekey(Plan &plan);
    void nextKey();

    const CipherType cipherType;
    const Job job;
    const uint32_t lastTimestamp;
    Key key, previousKey;
    uint64_t keyEpoch = 0;
    std::unique_ptr<Cipher> cipher;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_SCHEMES_TIMESTAMPED_HH__
