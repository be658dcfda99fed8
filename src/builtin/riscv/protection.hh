#ifndef __BUILTIN_RISCV_PROTECTION_HH__
#define __BUILTIN_RISCV_PROTECTION_HH__

#include <array>
#include <cstdint>
#include <optional>

namespace cryptoguard::builtin
{

/** Physical memory protection: 16 entries, with a grain of four bytes. */
class Protection
{
  public:
    enum Right : uint8_t
    {
        Read = 1,
        Write = 2,
        Execute = 4
    };

    explicit Protection(unsigned bits) : bits(bits) {}

    bool allows(uint64_t address, uint64_t size, Right right) const
    {
        const bool user = right == Execute ? codeIsUsers : dataIsUsers;
        for (unsigned i = 0; i < Entries && (user || hasLocks); i++) {
            const auto [start, end] = spanOf(i);
            if (start < end && address < end && address + size > start)
                return address >= start && address + size <= end &&
                       (modes[i] & right || !(user || modes[i] & Locked));
        }
        return !user;
    }

    /** Nothing if it is no CSR of these. */
    std::optional<uint64_t> read(unsigned csr) const
    {
        if (csr - FirstAddress < Entries)
            return addresses[csr - FirstAddress];
        if (csr - FirstModes >= Entries / 4 || (bits == 64 && csr % 2))
            return std::nullopt;
        uint64_t value = 0;
        for (unsigned byte = 0; byte < bits / 8; byte++)
            value |= uint64_t(modes[4 * (csr - FirstModes) + byte])
                     << 8 * byte;
        return value;
    }

    /** To one that read() knows. */
    void write(unsigned csr, uint64_t value)
    {
        if (const unsigned i = csr - FirstAddress; i < Entries) {
            const bool tops_a_lock =
                i + 1 < Entries &&
                (modes[i + 1] & (Locked | Matching)) == (Locked | TopOfRange);
            if (!(modes[i] & Locked) && !tops_a_lock)
                addresses[i] = value & ((uint64_t(1) << 54) - 1);
            return;
        }
        for (unsigned byte = 0; byte < bits / 8; byte++) {
            uint8_t &mode = modes[4 * (csr - FirstModes) + byte];
            const uint8_t given = value >> 8 * byte & ~0x60;
            if (!(mode & Locked))
                mode = given & Read ? given : given & ~Write;
            hasLocks |= mode & Locked;
        }
    }

    /** With MPRV, loads and stores have the rights of another mode. */
    bool codeIsUsers = false, dataIsUsers = false;

  private:
    static constexpr unsigned Entries = 16, FirstModes = 0x3a0,
                              FirstAddress = 0x3b0;
    static constexpr uint8_t TopOfRange = 0x08, FourBytes = 0x10,
                             Matching = 0x18, Locked = 0x80;

    std::pair<uint64_t, uint64_t> spanOf(unsigned i) const
    {
        const uint64_t word = addresses[i];
        switch (modes[i] & Matching) {
        case 0:
            return {0, 0};
        case TopOfRange:
            return {i ? 4 * addresses[i - 1] : 0, 4 * word};
        case FourBytes:
            return {4 * word, 4 * word + 4};
        default:
            const uint64_t within = word ^ (word + 1);
            return {4 * (word & ~within), 4 * ((word | within) + 1)};
        }
    }

    const unsigned bits;
    std::array<uint8_t, Entries> modes{};
    std::array<uint64_t, Entries> addresses{};
    bool hasLocks = false;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_PROTECTION_HH__
