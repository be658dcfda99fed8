"""The page of the boot study."""

from __future__ import annotations

import cryptography
import pandas as pd

from cryptoguard.reports.page import Section
from cryptoguard.reports.tables import Table

_ENGINES = (
    "Each engine is stepped cycle by cycle: a 32-bit AES, and for GCM a multiplier that takes four "
    "bits in a cycle. The clocks are those that Abdellatif publishes for 90 nm, and the image is "
    "assumed to arrive as fast as it is taken. The paper's rates are the sustained ones. A whole "
    "load also pays for the header, the tag's mask and GCM's hash key, so a short image is slower."
)
_RATES = (
    "The targets are the rates at which a Virtex-5 and a Spartan-3 are configured, in Mbit/s. "
    "After each load the program was started, and ran to its end."
)
_TAMPERING = (
    "An image is decrypted into memory as it arrives, so a bad one is mostly loaded before it is "
    "refused. These loads use the same loader, with the simulator's own AES and GHASH."
)
_LIMITS = (
    "An older image that was sealed under the same key still starts: nothing here counts versions. "
    "Where the key is kept, and how long clearing takes, are not modelled."
)


def sections(rates: pd.DataFrame, attacks: pd.DataFrame, subject: str) -> list[Section]:
    images = (
        f"The image is {subject}. It is sealed in files/image.gcm and files/image.ccm, and "
        f"cryptography {cryptography.__version__} opened both. Each has four bytes of magic, eight "
        "of length and twelve of nonce, which are the associated data; then the ciphertext, and a "
        "tag of 16 bytes."
    )
    return [
        Section("Loading rate", [_ENGINES, Table("rates", _RATES, rates), images]),
        Section("Tampering", [Table("tampering", _TAMPERING, attacks), _LIMITS]),
    ]
