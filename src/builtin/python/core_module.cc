// cryptoguard._core: the cryptography, the engines and the guard's data side.

#include "builtin/common/host_memory.hh"
#include "conformance/conformance.hh"
#include "machine/bind_model.hh"
#include "machine/statistics.hh"
#include "mem/crypto_guard/core/crypto/aes_ni.hh"
#include "mem/crypto_guard/core/crypto/ascon.hh"
#include "mem/crypto_guard/core/crypto/ccm.hh"
#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/crypto/prince.hh"
#include "mem/crypto_guard/core/crypto/sha3.hh"
#include "mem/crypto_guard/core/crypto/xts.hh"
#include "mem/crypto_guard/core/guard.hh"
#include "mem/crypto_guard/core/timing/engine.hh"

namespace py = pybind11;
using namespace cryptoguard;

namespace
{

using Text = std::string;

ByteView
view(const Text &bytes)
{
    return {reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size()};
}

uint8_t *
place(Text &bytes)
{
    return reinterpret_cast<uint8_t *>(bytes.data());
}

Key
toKey(const Text &bytes)
{
    return {bytes.begin(), bytes.end()};
}

Block
toBlock(const Text &bytes)
{
    if (bytes.size() != 16)
        throw std::invalid_argument("a block has 16 bytes, not " +
                                    std::to_string(bytes.size()));
    Block block;
    std::copy(bytes.begin(), bytes.end(), block.begin());
    return block;
}

template <typename Container>
py::bytes
toBytes(const Container &bytes)
{
    return Text(bytes.begin(), bytes.end());
}

CryptoPath
pathFor(bool portable)
{
    return portable ? CryptoPath::Portable : fastestPath();
}

Direction
directionFor(bool encrypt)
{
    return encrypt ? Direction::Encrypt : Direction::Decrypt;
}

void
bindCrypto(py::module_ &module)
{
    module.def("uses_aes_ni",
               [] { return fastestPath() == CryptoPath::AesNi; });
    module.def("sbox", [] { return toBytes(sbox()); });
    module.def("round_keys", [](const Text &key) {
        const Aes aes(toKey(key));
        std::vector<py::bytes> keys;
        for (unsigned round = 0; round <= aes.schedule().rounds; round++)
            keys.push_back(toBytes(aes.schedule().keys[round]));
        return keys;
    });
    module.def("aes", [](const Text &key, const Text &block, bool portable) {
        return toBytes(
            Aes(toKey(key), pathFor(portable)).encrypt(toBlock(block)));
    });
    module.def("ghash", [](const Text &subkey, const Text &data,
                           bool portable) {
        return toBytes(
            Ghash(toBlock(subkey), pathFor(portable)).update({}, view(data)));
    });
    module.def("gcm", [](bool encrypt, const Text &key, const Text &iv,
                         Text data, const Text &aad, bool portable) {
        const Block tag = Gcm(toKey(key), pathFor(portable))
                              .apply(directionFor(encrypt), view(iv),
                                     view(aad), view(data), place(data));
        return std::pair(toBytes(data), toBytes(tag));
    });
    module.def("ccm", [](bool encrypt, const Text &key, const Text &nonce,
                         Text data, const Text &aad, size_t tag_size,
                         bool portable) {
        const Aes aes(toKey(key), pathFor(portable));
        const Block tag = Ccm(aes, view(nonce), data.size(), tag_size)
                              .apply(directionFor(encrypt), view(aad),
                                     place(data), place(data));
        return std::pair(toBytes(data),
                         toBytes(Text(tag.begin(), tag.begin() + tag_size)));
    });
    module.def("xts", [](bool encrypt, const Text &key, const Text &tweak_key,
                         const Text &tweak, Text data, bool portable) {
        Xts(toKey(key), toKey(tweak_key), pathFor(portable))
            .apply(directionFor(encrypt), toBlock(tweak), view(data),
                   place(data));
        return toBytes(data);
    });
    module.def("ascon", [](bool encrypt, const Text &key, const Text &nonce,
                           Text data, const Text &aad) {
        const Block tag = Ascon(toKey(key))
                              .apply(directionFor(encrypt), toBlock(nonce),
                                     view(aad), view(data), place(data));
        return std::pair(toBytes(data), toBytes(tag));
    });
    module.def("prince", [](const Text &key, uint64_t block) {
        return Prince(toKey(key)).encrypt(block);
    });
    module.def("sha3",
               [](const Text &data) { return toBytes(sha3(view(data))); });
    module.def("adjust_key", [](const Text &candidate, const Text &last,
                                const Text &before_last) {
        if (last.size() != candidate.size() ||
            (!before_last.empty() && before_last.size() != last.size()))
            throw std::invalid_argument("the keys must have one size");
        return toBytes(
            adjustKey(toKey(candidate), toKey(last), toKey(before_last)));
    });
}

/** A guard with its memory and no clock, to study a scheme access by access.
 */
class GuardedMemory
{
  public:
    explicit GuardedMemory(const Config &config)
        : memory(Bytes(config.metadata_base) +
                 schemeType(config.scheme).storage(checked(config)).offChip),
          guard(config, memory)
    {}

    py::bytes read(uint64_t address, uint64_t size)
    {
        const Extent extent =
            within(address, size, guard.config.metadata_base);
        Text bytes(size, 0);
        guard.read(extent, place(bytes), nextAccess());
        return bytes;
    }

    void write(uint64_t address, const Text &bytes)
    {
        guard.write(within(address, bytes.size(), guard.config.metadata_base),
                    view(bytes).data, nextAccess());
    }

    py::bytes peek(uint64_t address, uint64_t size)
    {
        const Extent extent = within(address, size, memory.size.count);
        return Text(reinterpret_cast<const char *>(memory.at(extent.address)),
                    size);
    }

    void poke(uint64_t address, const Text &bytes)
    {
        memory.write(within(address, bytes.size(), memory.size.count),
                     view(bytes).data);
    }

    /** Those that schemes declare. */
    std::map<std::string, uint64_t> counts() const
    {
        return guard.counters.named(guard.counters);
    }

    void flush() { guard.flush(); }

    void restore(const Text &state)
    {
        std::istringstream in(state);
        guard.restore(in);
    }

  private:
    static Extent within(uint64_t address, uint64_t size, uint64_t limit)
    {
        if (size > limit || address > limit - size)
            throw std::out_of_range("the access is outside the memory");
        return {Address(address), Bytes(size)};
    }

    Access *nextAccess()
    {
        const uint64_t serial = access.plan.serial() + 1;
        access.reset({}, serial, serial);
        return &access;
    }

    builtin::HostMemory memory;
    Guard guard;
    Access access;
};

void
bindStatistics(py::module_ module)
{
#define CRYPTOGUARD_BIND(name, ...) module.attr(#name) = #name;
    CRYPTOGUARD_STATISTICS(CRYPTOGUARD_BIND)
    CRYPTOGUARD_COUNTS(CRYPTOGUARD_BIND)
    CRYPTOGUARD_TIMES(CRYPTOGUARD_BIND)
#undef CRYPTOGUARD_BIND
    for (const Counter &counter : allCounters())
        module.attr(counter.name.c_str()) = counter.name;
#define CRYPTOGUARD_BIND(name, ...) module.def(#name, stats::name);
    CRYPTOGUARD_CORE_STATISTICS(CRYPTOGUARD_BIND)
    module.attr("GROUPS") = stats::Groups;
    CRYPTOGUARD_BIND(groupOf)
    CRYPTOGUARD_BIND(readsOf)
    CRYPTOGUARD_BIND(writesOf)
    CRYPTOGUARD_BIND(bytesOf)
    CRYPTOGUARD_BIND(picojoulesOf)
    CRYPTOGUARD_BIND(busyOf)
    CRYPTOGUARD_BIND(ofGuard)
    CRYPTOGUARD_BIND(regionsOf)
    CRYPTOGUARD_BIND(interruptsOf)
}

} // anonymous namespace

PYBIND11_MODULE(_core, module)
{
    bindStatistics(module.def_submodule("stat"));
    bindModel(module, CRYPTOGUARD_FINGERPRINT);
    bindCrypto(module);
    py::register_exception<Halt>(module, "Halt");

    module.def("engine_cycles", [](const Config &config, uint64_t blocks) {
        if (!blocks)
            throw std::invalid_argument("a message has at least one block");
        const Job job = Engine(checked(config)).message(blocks);
        return std::tuple(job.latency().count, job.interval().count,
                          job.second.latency.count);
    });

    module.def("bytes_identity", [](const Config &config) {
        return bytesIdentity(checked(config));
    });

    using conformance::Verdict;
    py::class_<Verdict>(module, "Verdict")
        .def_readonly("check", &Verdict::check)
        .def_readonly("fault", &Verdict::fault);
    module.def("check_conformance", conformance::check);

    py::class_<GuardedMemory>(module, "GuardedMemory")
        .def(py::init<const Config &>())
        .def("read", &GuardedMemory::read)
        .def("write", &GuardedMemory::write)
        .def("restore", &GuardedMemory::restore)
        .def("counts", &GuardedMemory::counts)
        .def("flush", &GuardedMemory::flush)
        .def("peek", &GuardedMemory::peek)
        .def("poke", &GuardedMemory::poke);
}
