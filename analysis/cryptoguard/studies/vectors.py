"""NIST's test vectors, from the package `cryptography-vectors`."""

from __future__ import annotations

from collections.abc import Mapping


def read_cases(name: str, marker: str = "count") -> list[dict[str, str]]:
    """Each paragraph of a response file that has the marker, with what its headers set."""
    import cryptography_vectors

    with cryptography_vectors.open_vector_file(name, "r") as file:
        paragraphs = file.read().split("\n\n")
    current: dict[str, str] = {}
    cases = []
    for paragraph in paragraphs:
        lines = [line.strip("[] ") for line in paragraph.splitlines() if line and line[0] != "#"]
        pairs = [item.partition("=") for line in lines for item in line.split(",")]
        found = {key.strip().lower(): value.strip() for key, _, value in pairs}
        if marker in found:
            cases.append(current | found)
        else:
            current |= found
    return cases


def unhex(case: Mapping[str, str], *names: str) -> list[bytes]:
    return [bytes.fromhex(case[name]) for name in names]
