// `resume_rename` in _m5.crypto_guard, for the scripts in configs/.

#include "cpu/o3/cpu.hh"
#include "params/BaseO3CPU.hh"
#include "sim/init.hh"

namespace gem5
{

namespace
{

/**
 * A drain clears what an O3's stages have sent each other. If that was the
 * news of an empty reorder buffer, an instruction that must run alone would
 * wait for it for ever. So, straight after a drain, this sends it again.
 */
void
resumeRename(BaseCPU &any)
{
    auto *const cpu = dynamic_cast<o3::CPU *>(&any);
    if (!cpu || cpu->switchedOut())
        return;
    auto &news = cpu->timeBuffer[0].commitInfo[0];
    news.usedROB = news.emptyROB = true;
    news.freeROBEntries =
        static_cast<const BaseO3CPUParams &>(any.params()).numROBEntries;
}

void
bindDrainedO3(pybind11::module_ &internal)
{
    pybind11::module_(internal.attr("crypto_guard"))
        .def("resume_rename", resumeRename);
}

EmbeddedPyBind embedded("crypto_guard_o3", &bindDrainedO3, "crypto_guard");

} // anonymous namespace

} // namespace gem5
