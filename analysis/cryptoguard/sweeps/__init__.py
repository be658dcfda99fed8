"""Sweeps: what to run, where it is kept, and running it."""
