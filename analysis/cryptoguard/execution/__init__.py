"""Plan runs into batches, and carry them out here or on a cluster."""
