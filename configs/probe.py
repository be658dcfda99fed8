"""Say which gem5 this is, and which CryptoGuard it was built with."""

import json

import _m5
import m5.objects

plugin = getattr(_m5, "crypto_guard", None)
facts = {
    "version": _m5.core.gem5Version,
    "isas": [
        isa
        for isa in ("Riscv", "X86", "Arm", "Power", "Sparc", "Mips")
        if hasattr(m5.objects, f"{isa}TimingSimpleCPU")
    ],
    "plugin": plugin and plugin.FINGERPRINT,
}
print("cryptoguard-probe", json.dumps(facts))
