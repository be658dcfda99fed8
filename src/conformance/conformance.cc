#include "conformance/conformance.hh"

#include "conformance/checks.hh"
#include "mem/crypto_guard/core/registry.hh"

namespace cryptoguard::conformance
{

std::vector<Verdict>
check(Config config, uint64_t seed)
{
    config.attack = "";
    const Config whole = checked(config);
    // A gap, so that a group's index is not its address over its size.
    config.protected_ranges = {{0, 8192}, {12288, DataBytes}};
    config.metadata_base = DataBytes;
    config = checked(config);

    std::vector<Verdict> verdicts;
    auto run = [&](const char *name, void (*test)(const Config &, uint64_t),
                   const Config *on = nullptr) {
        verdicts.push_back({name, ""});
        try {
            test(on ? *on : config, seed);
        } catch (const Violation &alarm) {
            verdicts.back().fault =
                std::string("it raised a false alarm: ") + alarm.what();
        } catch (const std::exception &error) {
            verdicts.back().fault = error.what();
        }
    };

    const SchemeType &type = schemeType(config.scheme);
    run("round trips", roundTrips);
    run("overflows", survivesOverflows);
    if (type.encrypts)
        run("secrecy", hidesPlaintext);
    if (type.encrypts && !type.readOnly)
        run("rewrites", hidesRewrites);
    if (type.encrypts)
        run("secrecy under load", hidesDataUnderLoad, &whole);
    run("checkpoints", survivesCheckpoints);
    run("checkpoints under load", survivesCheckpointsUnderLoad);
    if (config.engine_mode != "none") {
        run("traffic", chargesItsTraffic);
        run("traffic under load", chargesItsTrafficUnderLoad);
    }
    run("functional accesses", keepsFunctionalAccessesFree);
    run("order under load", keepsOrderUnderLoad);
    if (!type.watchesTiming())
        run("indifference to load", ignoresLoad);
    if (!type.modes.empty())
        run("modes", meetsEachMode, &whole);
    if (type.catches.spoof)
        run("spoofing", catchesSpoofs);
    if (type.catches.relocate)
        run("relocation", catchesRelocations);
    if (type.catches.replay)
        run("replay", catchesReplays);
    if (type.catches.replay && type.encrypts)
        run("fresh pads", neverRepeatsAPad);
    if (type.catches.spoof || type.catches.relocate || type.catches.replay) {
        run("attacks anywhere", catchesAttacksAnywhere, &whole);
        run("attacks under load", catchesAttacksUnderLoad, &whole);
    }
    if (type.recovers(config)) {
        run("crashes", recoversFromCrashes);
        run("crashes under load", recoversFromCrashesUnderLoad);
    }
    if (type.recovers(config) && type.catches.replay)
        run("replay while off", catchesReplaysWhileOff);
    return verdicts;
}

} // namespace cryptoguard::conformance
