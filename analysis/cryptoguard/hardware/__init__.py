"""The engines: their presets, their ciphers and their stepped datapaths."""
