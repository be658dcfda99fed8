"""A module for each command, with a function that returns a pandas frame."""
