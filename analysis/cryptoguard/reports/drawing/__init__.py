"""The look that every figure shares."""
