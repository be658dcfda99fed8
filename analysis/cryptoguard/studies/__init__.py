"""A folder for each reproduction of a paper."""
