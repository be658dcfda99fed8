"""Power analysis of simulated AES cores, beside Pammu's chip."""
