"""The built-in back end: what it is handed, and its two hosts."""
