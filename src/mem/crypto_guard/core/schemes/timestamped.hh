#ifndef __MEM_CRYPTO_GUARD_CORE_SCHEMES_TIMESTAMPED_HH__
#define __MEM_CRYPTO_GUARD_CORE_SCHEMES_TIMESTAMPED_HH__

#include <memory>
#include <string>

#include "mem/crypto_guard/core/crypto/gcm.hh"
#include "mem/crypto_guard/core/macs/mac_store.hh"

namespace cryptoguard
{

inline const Count TimestampBits =
    Count("timestamp_bits", 32, "Width of an on-chip timestamp")
        .between(1, 32)
        .stored();
inline const Word OnOverflow =
    Word("on_overflow", "rekey",
         "What a timestamp does at its limit; wrap is insecure")
        .oneOf({"rekey", "halt", "wrap"});

inline const Counter Rekeys{
    "rekeys", "Times that memory was encrypted under a new key", "rekeys"};
inline const Counter TimestampWraps{"timestampWraps",
                                    "Timestamps that started again from zero",
                                    "timestamp_wraps"};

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

/** The schemes with timestamps on chip and a tag for each group. */
class TimestampedScheme : public Scheme
{
  public:
    /** The type whose groups a Cipher of class C seals. */
    template <typename C>
    static SchemeType type(const std::string &name, const std::string &summary)
    {
        auto make_cipher = [](const Key &key) -> std::unique_ptr<Cipher> {
            return std::make_unique<C>(key);
        };
        const CipherType cipher_type{make_cipher, C::adjust, C::Masked};
        SchemeType type;
        type.name = name;
        type.summary = summary;
        type.authenticates = true;
        type.catches = {true, true, true};
        type.parameters = {TimestampBits, OnOverflow};
        type.counters = {Rekeys, TimestampWraps};
        MacStore::declare(type, WholeTag.slot);
        type.make = [cipher_type](const Context &context) {
            return std::make_unique<TimestampedScheme>(context, cipher_type);
        };
        type.storage = storage;
        type.check = check;
        return type;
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
    Ageing ageing() const override;
    void age(Group group, bool stores, Plan *plan) override;
    void flush() override { tags.flush(); }
    void evict(Group group) override { tags.evict(group); }
    Footprint footprint(Group group) const override
    {
        return {dataOf(group), tags.of(group), {}};
    }
    uint64_t epoch() const override { return keyEpoch; }
    void save(std::ostream &out) const override;
    void restore(std::istream &in) override;

  private:
    static constexpr MacWidth WholeTag{Bytes(16), 128};

    static Nonce nonceOf(Group group, uint32_t timestamp);
    void planLoad(Group group, Plan &plan);
    /** It also moves the timestamp on. */
    void planStore(Group group, Plan &plan);
    void open(const Cipher &with, Group group, uint32_t timestamp,
              uint8_t *plain);
    void seal(Group group, uint32_t timestamp, const uint8_t *plain);
    /** Returns the groups that a change of key has rewritten. */
    std::vector<Group> advance(Group group);
    std::vector<Group> rekey();
    void nextKey();

    const CipherType cipherType;
    const Message message;
    const uint32_t lastTimestamp;
    const bool speculative;
    const MacWidth width;
    MacStore tags;
    Key key, previousKey;
    uint64_t keyEpoch = 0;
    std::unique_ptr<Cipher> cipher;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_SCHEMES_TIMESTAMPED_HH__
