// _m5.crypto_guard, from which CryptoGuard.py takes its parameters.

#include "machine/bind_model.hh"
#include "sim/init.hh"

namespace gem5
{

namespace
{

EmbeddedPyBind embedded("crypto_guard", [](pybind11::module_ &internal) {
    pybind11::module_ module = internal.def_submodule("crypto_guard");
    cryptoguard::bindModel(module, CRYPTOGUARD_FINGERPRINT);
});

} // anonymous namespace

} // namespace gem5
