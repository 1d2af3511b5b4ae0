"""The tables of the comparison with other methods."""
