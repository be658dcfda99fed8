#include "cpu/base.hh"
#include "cpu/thread_context.hh"
#include "machine/devices/bind_firmware.hh"
#include "mem/crypto_guard/bind_model.hh"
#include "sim/init.hh"

namespace gem5
{

namespace
{

void
bindCryptoGuard(pybind11::module_ &internal)
{
    pybind11::module_ module = internal.def_submodule("crypto_guard");
    cryptoguard::bindModel(module, CRYPTOGUARD_FINGERPRINT);
    cryptoguard::bindFirmware(module);
    // A CPU must be drained before its thread is suspended from outside.
    module.def("suspend", [](BaseCPU &cpu) { cpu.getContext(0)->suspend(); });
    module.def("activate",
               [](BaseCPU &cpu) { cpu.getContext(0)->activate(); });
}

EmbeddedPyBind embedded("crypto_guard", &bindCryptoGuard);

} // anonymous namespace

} // namespace gem5
