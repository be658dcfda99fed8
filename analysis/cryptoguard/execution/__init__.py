"""Plan runs, carry them out here or on a cluster, and store what they measure."""
