"""The `sev` scheme, beside a machine that has SEV."""
