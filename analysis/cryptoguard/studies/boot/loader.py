"""Abdellatif's Fig. 12: load an image as it arrives, and keep it only if its MAC holds."""

from __future__ import annotations

import hmac
import io

from cryptoguard.studies.boot.engines import Engine
from cryptoguard.studies.boot.image import BLOCK, HEADER, MAGIC


class Device:
    def __init__(self, capacity: int) -> None:
        self.memory = bytearray(capacity)
        #: Bytes that the last load wrote, whether or not they stayed.
        self.written = 0
        #: Why it may not start; or None, if it may.
        self.refusal: str | None = "nothing is loaded"

    def load(self, engine: Engine, image: bytes) -> None:
        self.written, self.refusal = 0, "the load did not end"
        try:
            self.refusal = self._receive(engine, io.BytesIO(image))
        finally:
            kept = 0 if self.refusal else self.written
            self.memory[kept:] = bytes(len(self.memory) - kept)

    def _receive(self, engine: Engine, stream: io.BytesIO) -> str | None:
        header = stream.read(HEADER.size)
        if len(header) < HEADER.size:
            return "it ends early"
        magic, length, nonce = HEADER.unpack(header)
        if magic != MAGIC[engine.mode] or length > len(self.memory):
            return "its header is wrong"
        engine.start(nonce, header, length)
        while size := min(BLOCK, length - self.written):
            if len(block := stream.read(size)) < size:
                return "it ends early"
            self.memory[self.written : self.written + size] = engine.decrypt(block)
            self.written += size
        if not hmac.compare_digest(engine.finish(), stream.read(BLOCK)):
            return "its MAC is wrong"
        return "it goes on past its MAC" if stream.read(1) else None

    def program(self) -> bytes | None:
        """What it starts, if anything."""
        return None if self.refusal else bytes(self.memory[: self.written])
