"""Hash sources, so that a build from other ones is noticed: by default, those of the plugin."""

import hashlib
import sys
from pathlib import Path

_PLUGIN = ("mem", "machine", "gem5")
_SUFFIXES = (".cc", ".hh", ".py", ".c", ".h", ".ld", ".toml")


def fingerprint(*folders: str) -> str:
    digest = hashlib.sha256()
    for folder in folders or [Path(__file__).parent / each for each in _PLUGIN]:
        for path in sorted(Path(folder).rglob("*")):
            if path.suffix in _SUFFIXES:
                digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


if __name__ == "__main__":
    print(fingerprint(*sys.argv[1:]))
