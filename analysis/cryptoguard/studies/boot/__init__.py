"""Authenticated loading through compact engines, beside Abdellatif's rates."""
