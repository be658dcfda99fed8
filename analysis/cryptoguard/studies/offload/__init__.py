"""Cryptography in software against an accelerator, beside Zhou's speed-ups."""
