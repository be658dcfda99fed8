"""Print the SimObject's defaults for the parameters that the core takes."""

import json

from _m5 import crypto_guard
from m5.objects import CryptoGuard

guard = CryptoGuard()
names = [*(each.name for each in crypto_guard.parameters()), "queue_entries"]
print(json.dumps({name: getattr(guard, name).getValue() for name in names}))
