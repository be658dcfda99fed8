"""Hash the plugin's sources, so that a gem5 built from other ones is noticed."""

import hashlib
from pathlib import Path


def fingerprint() -> str:
    here = Path(__file__).parent
    digest = hashlib.sha256()
    for path in sorted(here.rglob("*")):
        if path.suffix in (".cc", ".hh", ".py"):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


if __name__ == "__main__":
    print(fingerprint())
