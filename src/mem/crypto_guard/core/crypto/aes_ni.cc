#include "mem/crypto_guard/core/crypto/aes_ni.hh"

#include <cstdlib>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace cryptoguard
{

CryptoPath
fastestPath()
{
    static const bool fast =
        aes_ni::available() && !std::getenv("CRYPTOGUARD_PORTABLE");
    return fast ? CryptoPath::AesNi : CryptoPath::Portable;
}

namespace aes_ni
{

#ifdef __x86_64__

// Set on each function, so that the file needs no compiler flag of its own.
#define AES_NI __attribute__((target("aes,pclmul,sse4.1")))
#define AES_NI_INLINE AES_NI __attribute__((always_inline)) inline

namespace
{

AES_NI_INLINE __m128i
load(const uint8_t *bytes)
{
    return _mm_loadu_si128(reinterpret_cast<const __m128i *>(bytes));
}

AES_NI_INLINE void
store(uint8_t *bytes, __m128i value)
{
    _mm_storeu_si128(reinterpret_cast<__m128i *>(bytes), value);
}

AES_NI_INLINE Block
toBlock(__m128i value)
{
    Block block;
    store(block.data(), value);
    return block;
}

AES_NI_INLINE __m128i
reversed(__m128i value)
{
    return _mm_shuffle_epi8(
        value, _mm_set_epi64x(0x0001020304050607, 0x08090a0b0c0d0e0f));
}

/** Independent blocks share the pipeline of the host's AES unit. */
template <unsigned N>
AES_NI_INLINE void
encryptBlocks(const Aes::Schedule &schedule, __m128i (&state)[N])
{
#pragma GCC unroll 5
    for (unsigned i = 0; i < N; i++)
        state[i] ^= load(schedule.keys[0].data());
    for (unsigned round = 1; round < schedule.rounds; round++) {
#pragma GCC unroll 5
        for (unsigned i = 0; i < N; i++)
            state[i] =
                _mm_aesenc_si128(state[i], load(schedule.keys[round].data()));
    }
#pragma GCC unroll 5
    for (unsigned i = 0; i < N; i++)
        state[i] = _mm_aesenclast_si128(
            state[i], load(schedule.keys[schedule.rounds].data()));
}

/**
 * A sum of products that is reduced once. GHASH is done as POLYVAL on
 * reversed bytes (RFC 8452, appendix A), which needs no bit reflection.
 */
struct Products
{
    __m128i low{}, middle{}, high{};

    AES_NI_INLINE void add(__m128i a, __m128i b)
    {
        low ^= _mm_clmulepi64_si128(a, b, 0x00);
        middle ^= _mm_clmulepi64_si128(a, b, 0x01) ^
                  _mm_clmulepi64_si128(a, b, 0x10);
        high ^= _mm_clmulepi64_si128(a, b, 0x11);
    }

    AES_NI_INLINE __m128i reduced() const
    {
        const __m128i modulus = _mm_set_epi64x(0xc200000000000000, 1);
        __m128i fold = low ^ _mm_slli_si128(middle, 8);
        fold = _mm_shuffle_epi32(fold, 0x4e) ^
               _mm_clmulepi64_si128(fold, modulus, 0x10);
        fold = _mm_shuffle_epi32(fold, 0x4e) ^
               _mm_clmulepi64_si128(fold, modulus, 0x10);
        return fold ^ high ^ _mm_srli_si128(middle, 8);
    }
};

AES_NI_INLINE __m128i
multiply(__m128i a, const Block &power)
{
    Products product;
    product.add(a, load(power.data()));
    return product.reduced();
}

AES_NI_INLINE __m128i
absorb(const Ghash::Powers &h, __m128i state, const uint8_t *bytes,
       size_t size)
{
    for (; size >= 64; size -= 64, bytes += 64) {
        Products sum;
        sum.add(state ^ reversed(load(bytes)), load(h.of[3].data()));
#pragma GCC unroll 3
        for (unsigned i = 1; i < 4; i++)
            sum.add(reversed(load(bytes + 16 * i)), load(h.of[3 - i].data()));
        state = sum.reduced();
    }
    for (; size; size -= 16, bytes += 16)
        state = multiply(state ^ reversed(load(bytes)), h.of[0]);
    return state;
}

/** XOR N blocks with the key stream that starts at a counter. */
template <unsigned N>
AES_NI_INLINE void
counterMode(const Aes::Schedule &schedule, __m128i iv, uint32_t counter,
            const uint8_t *in, uint8_t *out)
{
    __m128i pads[N];
#pragma GCC unroll 4
    for (unsigned i = 0; i < N; i++)
        pads[i] = _mm_insert_epi32(iv, __builtin_bswap32(counter + i), 3);
    encryptBlocks(schedule, pads);
#pragma GCC unroll 4
    for (unsigned i = 0; i < N; i++)
        store(out + 16 * i, load(in + 16 * i) ^ pads[i]);
}

/**
 * GCM on the usual line, of four blocks under a 128-bit key: all five blocks
 * of AES side by side, and one reduction for the data and its length.
 */
AES_NI_INLINE __m128i
gcmOfLine(const Aes::Schedule &schedule, const Ghash::Powers &h, __m128i first,
          const uint8_t *in, uint8_t *out, bool encrypting)
{
    const __m128i whitened = first ^ load(schedule.keys[0].data());
    __m128i pads[5];
    // The counters 1 to 5 differ only in their last byte.
#pragma GCC unroll 5
    for (unsigned i = 0; i < 5; i++)
        pads[i] = whitened ^ _mm_set_epi32(((1 + i) ^ 1) << 24, 0, 0, 0);
#pragma GCC unroll 10
    for (unsigned round = 1; round <= 10; round++) {
        const __m128i key = load(schedule.keys[round].data());
#pragma GCC unroll 5
        for (__m128i &pad : pads)
            pad = round < 10 ? _mm_aesenc_si128(pad, key)
                             : _mm_aesenclast_si128(pad, key);
    }

    Products sum;
    const __m128i bits = _mm_set_epi64x(0, 512), subkey = load(h.of[0].data());
    sum.low = _mm_clmulepi64_si128(bits, subkey, 0x00);
    sum.middle = _mm_clmulepi64_si128(bits, subkey, 0x10);
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++) {
        const __m128i given = load(in + 16 * i), made = given ^ pads[1 + i];
        store(out + 16 * i, made);
        sum.add(reversed(encrypting ? made : given), load(h.of[4 - i].data()));
    }
    return reversed(sum.reduced()) ^ pads[0];
}

} // anonymous namespace

bool
available()
{
    __builtin_cpu_init();
    return __builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul") &&
           __builtin_cpu_supports("sse4.1");
}

AES_NI Block
encrypt(const Aes::Schedule &schedule, const Block &plain)
{
    __m128i state[1] = {load(plain.data())};
    encryptBlocks(schedule, state);
    return toBlock(state[0]);
}

AES_NI Block
decrypt(const Aes::Schedule &schedule, const Block &cipher)
{
    __m128i state =
        load(cipher.data()) ^ load(schedule.keys[schedule.rounds].data());
    for (unsigned round = schedule.rounds - 1; round > 0; round--)
        state = _mm_aesdec_si128(
            state, _mm_aesimc_si128(load(schedule.keys[round].data())));
    return toBlock(_mm_aesdeclast_si128(state, load(schedule.keys[0].data())));
}

AES_NI Ghash::Powers
powers(const Block &subkey)
{
    const uint64_t high = loadBig(&subkey[0], 8), low = loadBig(&subkey[8], 8);
    const uint64_t carry = high >> 63;
    Ghash::Powers h;
    h.of[0] = toBlock(
        _mm_set_epi64x((high << 1 | low >> 63) ^ carry * 0xc200000000000000,
                       low << 1 ^ carry));
    for (unsigned i = 1; i < h.of.size(); i++)
        h.of[i] = toBlock(multiply(load(h.of[i - 1].data()), h.of[0]));
    return h;
}

AES_NI Block
ghash(const Ghash::Powers &h, const Block &state, ByteView bytes)
{
    return toBlock(reversed(
        absorb(h, reversed(load(state.data())), bytes.data, bytes.size)));
}

AES_NI Block
gcm(const Aes::Schedule &schedule, const Ghash::Powers &h, uint64_t iv_high,
    uint32_t iv_low, ByteView in, uint8_t *out, bool encrypting)
{
    const __m128i first =
        reversed(_mm_set_epi64x(iv_high, uint64_t(iv_low) << 32 | 1));
    if (in.size == 64 && schedule.rounds == 10) {
        return toBlock(
            encrypting ? gcmOfLine(schedule, h, first, in.data, out, true)
                       : gcmOfLine(schedule, h, first, in.data, out, false));
    }
    __m128i mask[1] = {first};
    encryptBlocks(schedule, mask);

    __m128i state{};
    if (!encrypting)
        state = absorb(h, state, in.data, in.size);
    size_t at = 0;
    for (; at + 64 <= in.size; at += 64)
        counterMode<4>(schedule, first, 2 + at / 16, in.data + at, out + at);
    for (; at < in.size; at += 16)
        counterMode<1>(schedule, first, 2 + at / 16, in.data + at, out + at);
    if (encrypting)
        state = absorb(h, state, out, in.size);

    state = multiply(state ^ _mm_set_epi64x(0, 8 * in.size), h.of[0]);
    return toBlock(reversed(state) ^ mask[0]);
}

#else // Other hosts never choose this path, but must link.

bool
available()
{
    return false;
}

Block
encrypt(const Aes::Schedule &, const Block &)
{
    std::abort();
}

Block
decrypt(const Aes::Schedule &, const Block &)
{
    std::abort();
}

Ghash::Powers
powers(const Block &)
{
    std::abort();
}

Block
ghash(const Ghash::Powers &, const Block &, ByteView)
{
    std::abort();
}

Block
gcm(const Aes::Schedule &, const Ghash::Powers &, uint64_t, uint32_t, ByteView,
    uint8_t *, bool)
{
    std::abort();
}

#endif

} // namespace aes_ni

} // namespace cryptoguard
